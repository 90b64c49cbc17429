//! What kernels do with symmetric memory.

use anyhow::{Result, ensure};
use fatbin::{Graph, Launch, Plain};
use fatbin_mpi::mpi::collective::SystemOperation;
use fatbin_mpi::mpi::traits::CommunicatorCollectives;
use fatbin_mpi::{Ranks, SymmetricBuffer};
use ranks_test::*;

use crate::{Checks, Job, fails_with, numbers_of, same};

pub const CHECKS: Checks = &[
    ("node", |job| job.run(node)),
    ("get", |job| job.run(get)),
    ("put", |job| job.run(put)),
    ("by-block", |job| job.run(by_block)),
    ("atomics", atomics),
    ("barrier", |job| job.run(barrier)),
    ("signals", signals),
    ("windows", |job| job.run(windows)),
    ("freeing", |job| job.run(freeing)),
    ("out-of-reach", out_of_reach),
];

const LEN: usize = 5000;

/// The ranks in reach, in a circle.
pub struct Ring {
    pub members: Vec<usize>,
    place: usize,
}

impl Ring {
    pub fn of<T: Plain>(ranks: &Ranks, field: &SymmetricBuffer<T>) -> Self {
        let members: Vec<_> = (0..ranks.count()).filter(|&r| field.reaches(r)).collect();
        let place = members.iter().position(|&rank| rank == ranks.rank());
        Self {
            place: place.expect("a rank reaches itself"),
            members,
        }
    }

    fn next(&self) -> usize {
        self.members[(self.place + 1) % self.members.len()]
    }

    fn back(&self, steps: usize) -> usize {
        let count = self.members.len();
        self.members[(self.place + count - steps % count) % count]
    }
}

/// Prints what the other checks run on.
fn node(ranks: &Ranks) -> Result<()> {
    let field = ranks.symmetric::<u32>(LEN)?;
    println!(
        "rank {} on {} reaches {:?}, at home on the {:?}, {} atomic updates",
        ranks.rank(),
        ranks.device().id(),
        Ring::of(ranks, &field).members,
        field.home(),
        if field.has_atomic_updates() {
            "with"
        } else {
            "without"
        }
    );
    same(&field.own()?.to_vec()?, &[0; LEN])
}

fn get(ranks: &Ranks) -> Result<()> {
    let stream = ranks.device().new_stream()?;
    let mut field = ranks.symmetric(LEN)?;
    stream.write(&mut field.own_mut()?, &numbers_of(ranks.rank(), LEN))?;
    let ring = Ring::of(ranks, &field);
    let mut copy = stream.zeroed(LEN)?;
    let mut window = field.open()?;
    for from in ring.members {
        stream.launch(LEN, get_each(&mut window, from, &mut copy))?;
        same(&copy.to_vec()?, &numbers_of(from, LEN))?;
    }
    Ok(window.close()?)
}

fn put(ranks: &Ranks) -> Result<()> {
    let stream = ranks.device().new_stream()?;
    let values = stream.upload(&numbers_of(ranks.rank(), LEN))?;
    let mut field = ranks.symmetric(LEN)?;
    let ring = Ring::of(ranks, &field);
    let mut window = field.open()?;
    stream.launch(LEN, put_each(&mut window, ring.next(), &values))?;
    window.close()?;
    same(&field.own()?.to_vec()?, &numbers_of(ring.back(1), LEN))
}

fn by_block(ranks: &Ranks) -> Result<()> {
    let device = ranks.device();
    let odd_ones = |rank: usize, len: usize| -> Vec<Odd> {
        let odd_one = |index| [rank as u16 + 1, index as u16, len as u16];
        (0..len).map(odd_one).collect()
    };
    let mut field = ranks.symmetric::<Odd>(LEN)?;
    let ring = Ring::of(ranks, &field);
    for (start, len) in [(0, LEN), (8, 2051), (3, 700), (16, 3), (LEN, 0)] {
        device.default_stream().zero(&mut field.own_mut()?)?;
        let values = device.upload(&odd_ones(ranks.rank(), len))?;
        let mut copy = device.zeroed(len)?;
        let mut window = field.open()?;
        let places = [ring.next(), ring.back(1), start];
        let call = put_and_get_by_block(&mut window, places, &values, &mut copy);
        device.launch(Launch::new(128).with_block([128, 1, 1]), call)?;
        window.close()?;

        same(&copy.to_vec()?, &odd_ones(ring.back(2), len))?;
        let mut expected = vec![[0; 3]; LEN];
        expected[start..][..len].copy_from_slice(&odd_ones(ring.back(1), len));
        same(&field.own()?.to_vec()?, &expected)?;
    }
    Ok(())
}

/// Whether every rank's node has atomic updates.
pub fn all_have_atomic_updates(job: &Job) -> Result<bool> {
    let has_them = job.run(|ranks| Ok(ranks.symmetric::<u32>(1)?.has_atomic_updates()))?;
    let mut least = 0;
    let world = &job.world;
    world.all_reduce_into(&i32::from(has_them), &mut least, SystemOperation::min());
    Ok(least == 1)
}

fn atomics(job: &Job) -> Result<()> {
    let outcome = job.run(|ranks| {
        let mut counts = ranks.symmetric(2)?;
        let mut sums = ranks.symmetric(1)?;
        let mut counts_window = counts.open()?;
        let mut sums_window = sums.open()?;
        let call = add_everywhere(&mut counts_window, &mut sums_window);
        ranks.device().launch(LEN, call)?;
        counts_window.close()?;
        sums_window.close()?;

        let members = Ring::of(ranks, &counts).members;
        let numbers = members.iter().map(|&rank| rank as u64 + 1);
        let total = LEN as u64 * numbers.clone().sum::<u64>();
        let greatest = numbers.max().unwrap_or(0);
        same(&counts.own()?.to_vec()?, &[total, greatest])?;
        same(
            &sums.own()?.to_vec()?,
            &[(LEN * members.len()) as f32 / 2.0],
        )
    });
    if all_have_atomic_updates(job)? {
        return outcome;
    }
    fails_with(outcome, "no atomic updates")
}

fn barrier(ranks: &Ranks) -> Result<()> {
    const ROUNDS: usize = 11;
    let device = ranks.device();
    let mut field = ranks.symmetric(1)?;
    let first = 1000 * ranks.rank() as u32;
    device.default_stream().fill(&mut field.own_mut()?, first)?;
    let ring = Ring::of(ranks, &field);
    let mut window = field.open()?;
    device.launch(1, pass_round(&mut window, ring.next(), 1))?;
    ranks.barrier()?;
    device.launch(1, pass_round(&mut window, ring.next(), ROUNDS as u32 - 1))?;
    window.close()?;
    let expected = 1000 * ring.back(ROUNDS) + ROUNDS;
    same(&field.own()?.to_vec()?, &[expected as u32])
}

fn signals(job: &Job) -> Result<()> {
    let outcome = job.run(pass_a_signal_on);
    if all_have_atomic_updates(job)? {
        return outcome;
    }
    fails_with(outcome, "no atomic updates")
}

fn pass_a_signal_on(ranks: &Ranks) -> Result<()> {
    let device = ranks.device();
    let mut field = ranks.symmetric(1)?;
    let mut signals = ranks.symmetric(1)?;
    let ring = Ring::of(ranks, &field);
    let mut copy = device.zeroed(1)?;
    let mut field = field.open()?;
    let mut signals = signals.open()?;
    let call = signal_next(&mut field, &mut signals, ring.next(), &mut copy);
    device.launch(1, call)?;
    same(&copy.to_vec()?, &[100 + ring.back(1) as u32])
}

/// Nothing but a launch may use an open buffer.
fn windows(ranks: &Ranks) -> Result<()> {
    let device = ranks.device();
    let mut field = ranks.symmetric(1)?;
    let mut window = field.open()?;
    let recorded = Graph::new(device).launch(1, meet_or_panic(&mut window, false));
    fails_with(recorded, "launch it on a stream")?;
    drop(window);
    fails_with(field.own(), "Window::close")?;
    fails_with(field.own_mut(), "Window::close")?;
    field.open()?.close()?;
    same(&field.own()?.to_vec()?, &[0])?;

    let mut empty = ranks.symmetric(0)?;
    let mut window = empty.open()?;
    device.launch(1, meet_or_panic(&mut window, false))?;
    Ok(window.close()?)
}

/// A rank's part outlives its own buffer, and dropped buffers do not pile up.
fn freeing(ranks: &Ranks) -> Result<()> {
    let device = ranks.device();
    let mut files_at_first = None;
    for _ in 0..4 {
        let mut field = ranks.symmetric(LEN)?;
        let files = crate::shared_files()?;
        let at_first = *files_at_first.get_or_insert(files);
        ensure!(files <= at_first, "{at_first} files have become {files}");

        let values = numbers_of(ranks.rank(), LEN);
        device
            .default_stream()
            .write(&mut field.own_mut()?, &values)?;
        let first = Ring::of(ranks, &field).members[0];
        let mut window = field.open()?;
        if ranks.rank() == first {
            drop(window);
            drop(field);
            ranks.barrier()?;
            continue;
        }
        ranks.barrier()?;
        let mut copy = device.zeroed(LEN)?;
        device.launch(LEN, get_each(&mut window, first, &mut copy))?;
        // The kernel may still be running.
        drop(window);
        drop(field);
        same(&copy.to_vec()?, &numbers_of(first, LEN))?;
    }
    ranks.barrier()?;
    // Each part came with a second file, on which the ranks' kernels meet, and those stay.
    let files = crate::shared_files()?;
    ensure!(Some(2 * files) == files_at_first, "{files} files are left");
    Ok(())
}

/// Rank 0 addresses the first rank that it does not reach.
fn out_of_reach(job: &Job) -> Result<()> {
    let mut expected = String::new();
    let outcome = job.run(|ranks| {
        let mut field = ranks.symmetric(1)?;
        let count = ranks.count();
        let rank = (0..count).find(|&rank| !field.reaches(rank));
        let mut copy = ranks.device().zeroed(1)?;
        let mut window = field.open()?;
        if ranks.rank() == 0 {
            expected = match rank {
                Some(rank) => format!("rank {rank} is out of this kernel's reach"),
                None => format!("there is no rank {count} among {count}"),
            };
            let call = get_each(&mut window, rank.unwrap_or(count), &mut copy);
            ranks.device().launch(1, call)?;
        } else {
            expected = "rank 0 has failed: kernel `get_each` panicked".into();
        }
        Ok(window.close()?)
    });
    fails_with(outcome, &expected)
}
