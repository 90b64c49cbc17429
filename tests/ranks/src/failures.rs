//! The last rank fails in each way, while the others wait in each place. All must get its error.

use anyhow::{Result, bail};
use fatbin::{Call, Device, DeviceSpec};
use fatbin_mpi::mpi::traits::{Communicator, Root};
use fatbin_mpi::{Ranks, Window};
use ranks_test::{maybe_panic, meet_or_panic, wait_in_vain};

use crate::heap::{Ring, all_have_atomic_updates};
use crate::{Checks, Job, fails_with};

pub const CHECKS: Checks = &[
    ("error", |job| {
        everywhere(job, "out of luck", || bail!("out of luck"))
    }),
    ("panic", |job| {
        everywhere(job, "it has panicked: bad luck", panic_quietly)
    }),
    ("kernel-panic", kernel_panic),
    ("last-panic", last_panic),
    ("no-device", no_device),
    ("no-memory", no_memory),
    ("unequal", unequal),
    ("missed-barrier", missed_barrier),
    ("missed-signal", missed_signal),
    ("message-size", message_size),
    ("message-left", message_left),
];

fn panic_quietly() -> Result<()> {
    std::panic::resume_unwind(Box::new("bad luck"))
}

fn is_last(ranks: &Ranks) -> bool {
    ranks.rank() + 1 == ranks.count()
}

/// The other ranks' error must name the last rank.
fn all_fail_with(job: &Job, outcome: Result<()>, words: &str) -> Result<()> {
    let last = job.world.size() - 1;
    if job.world.rank() != last {
        let message = outcome.as_ref().map_err(|error| format!("{error:#}"));
        fails_with(message, &format!("rank {last} has failed: "))?;
    }
    fails_with(outcome, words)
}

/// Where the other ranks are when the last one fails.
#[derive(Clone, Copy, Debug)]
enum Wait {
    AtTheEnd,
    AtABarrier,
    ToAllocate,
    ForAMessage,
    ForTheReceiver,
    InAKernelsBarrier,
    ForASignal,
}

/// Has the last rank `fail` once for each [`Wait`].
fn everywhere(job: &Job, words: &str, fail: fn() -> Result<()>) -> Result<()> {
    use Wait::*;

    let mut waits = vec![
        AtTheEnd,
        AtABarrier,
        ToAllocate,
        ForAMessage,
        ForTheReceiver,
        InAKernelsBarrier,
    ];
    if all_have_atomic_updates(job)? {
        waits.push(ForASignal);
    }
    for wait in waits {
        let outcome = job.run(|ranks| {
            let device = ranks.device();
            let last = ranks.count() - 1;
            let mut large = device.zeroed::<u8>(1 << 20)?;
            let mut field = ranks.symmetric::<u32>(1)?;
            let reaches_last = field.reaches(last);
            let mut window = field.open()?;
            if is_last(ranks) {
                // The others are to be waiting by then.
                std::thread::sleep(std::time::Duration::from_millis(20));
                return fail();
            }
            match wait {
                AtTheEnd => {}
                AtABarrier => ranks.barrier()?,
                ToAllocate => drop(ranks.symmetric::<u8>(5)?),
                // Most wait for a rank that is itself waiting.
                ForAMessage => ranks.receive(ranks.rank() + 1, large.view_mut(..)?)?,
                ForTheReceiver => {
                    ranks.send(last, large.view(..)?)?;
                    ranks.flush()?;
                }
                InAKernelsBarrier => device.launch(1, meet_or_panic(&mut window, false))?,
                ForASignal if reaches_last => device.launch(1, wait_in_vain(&mut window))?,
                ForASignal => {}
            }
            Ok(device.synchronize()?)
        });
        all_fail_with(job, outcome, words).map_err(|error| error.context(format!("{wait:?}")))?;
    }
    Ok(())
}

/// The rank whose kernel panics goes on to wait for a message, which waits for that kernel.
fn kernel_panic(job: &Job) -> Result<()> {
    let outcome = job.run(|ranks| {
        let stream = ranks.device().new_stream()?;
        let mut word = stream.zeroed::<u32>(1)?;
        let mut field = ranks.symmetric(1)?;
        let first = Ring::of(ranks, &field).members[0];
        let mut window = field.open()?;
        stream.launch(1, meet_or_panic(&mut window, is_last(ranks)))?;
        if is_last(ranks) {
            ranks.receive(first, word.view_mut(..)?)?;
        }
        Ok(stream.synchronize()?)
    });
    all_fail_with(job, outcome, "this kernel was told to")
}

/// The job ends without a wait for the kernel.
fn last_panic(job: &Job) -> Result<()> {
    let outcome = job.run(|ranks| Ok(ranks.device().launch(1, maybe_panic(is_last(ranks)))?));
    all_fail_with(job, outcome, "this kernel was told to")
}

fn no_device(job: &Job) -> Result<()> {
    let device = if job.world.rank() + 1 == job.world.size() {
        Device::open_with(&fatbin::embedded!(), DeviceSpec::Hip(Some(99)))
    } else {
        Ok(job.device.clone())
    };
    let outcome = Ranks::run(&job.world, device, |_| bail!("the job has run"));
    all_fail_with(job, outcome, "hip:99")
}

fn no_memory(job: &Job) -> Result<()> {
    const TOO_MANY: usize = 1 << 44;
    let outcome = job.run(|ranks| Ok(ranks.symmetric::<u8>(TOO_MANY).map(drop)?));
    fails_with(outcome, "out of memory")?;
    let outcome = job.run(|ranks| {
        let len = if is_last(ranks) { 1 << 60 } else { 1 };
        ranks.device().zeroed::<u8>(len)?;
        Ok(ranks.barrier()?)
    });
    all_fail_with(job, outcome, "out of memory")
}

fn unequal(job: &Job) -> Result<()> {
    let last = job.world.size() - 1;
    if last == 0 {
        return Ok(());
    }
    let outcome = job.run(|ranks| {
        let len = 5 + usize::from(is_last(ranks));
        Ok(ranks.symmetric::<u32>(len).map(drop)?)
    });
    let words = format!("rank 0 allocates 5 elements of `u32`, but rank {last} allocates 6");
    fails_with(outcome, &words)?;

    let outcome = job.run(|ranks| {
        if is_last(ranks) {
            ranks.symmetric::<f32>(5)?;
        } else {
            ranks.symmetric::<u32>(5)?;
        }
        Ok(())
    });
    fails_with(outcome, "allocates 5 elements of `f32`")?;

    let outcome = job.run(|ranks| {
        let mut fields = [ranks.symmetric::<u32>(5)?, ranks.symmetric(5)?];
        Ok(fields[usize::from(is_last(ranks))].open().map(drop)?)
    });
    fails_with(outcome, "opens symmetric buffer 1")?;

    let outcome = job.run(|ranks| {
        if !is_last(ranks) {
            ranks.barrier()?;
        }
        Ok(())
    });
    fails_with(outcome, "is at a barrier, but rank")
}

/// Rank 0's kernel waits for ranks that launch none.
fn in_vain(job: &Job, kernel: Kernel, words: &str) -> Result<()> {
    let mut is_alone = false;
    let outcome = job.run(|ranks| {
        let mut field = ranks.symmetric(1)?;
        is_alone = Ring::of(ranks, &field).members.len() == 1;
        let mut window = field.open()?;
        if ranks.rank() == 0 && !is_alone {
            ranks.device().launch(1, kernel(&mut window))?;
        }
        Ok(window.close()?)
    });
    job.world.process_at_rank(0).broadcast_into(&mut is_alone);
    if is_alone {
        return outcome;
    }
    fails_with(outcome, words)
}

type Kernel = for<'a> fn(&'a mut Window<u32>) -> Call<'a>;

fn missed_barrier(job: &Job) -> Result<()> {
    let kernel: Kernel = |window| meet_or_panic(window, false);
    in_vain(job, kernel, "will not come to this barrier")
}

fn missed_signal(job: &Job) -> Result<()> {
    let words = if all_have_atomic_updates(job)? {
        "no rank is left to give this signal"
    } else {
        "no atomic updates"
    };
    in_vain(job, |window| wait_in_vain(window), words)
}

/// The receiver expects fewer, more, and exactly the first of two pieces.
fn message_size(job: &Job) -> Result<()> {
    for (sent, expected) in [(4, 3), (3, 4), (8 << 20, 4 << 20), (4 << 20, 8 << 20)] {
        let outcome = job.run(|ranks| {
            let mut bytes = ranks.device().zeroed::<u8>(8 << 20)?;
            if ranks.rank() == 0 {
                ranks.send(ranks.count() - 1, bytes.view(..sent)?)?;
            }
            if is_last(ranks) {
                ranks.receive(0, bytes.view_mut(..expected)?)?;
            }
            Ok(())
        });
        all_fail_with(job, outcome, "whose message is of another size")?;
    }
    Ok(())
}

fn message_left(job: &Job) -> Result<()> {
    let outcome = job.run(|ranks| {
        let bytes = ranks.device().zeroed::<u8>(1 << 20)?;
        if ranks.rank() == 0 {
            ranks.send(ranks.count() - 1, bytes.view(..)?)?;
        }
        Ok(())
    });
    all_fail_with(job, outcome, "rank 0 has sent a message that")
}

/// The last rank dies without a word, which only the launcher can see.
pub fn killed(job: &Job) -> Result<()> {
    job.run(|ranks| {
        let mut field = ranks.symmetric(1 << 20)?;
        let mut window = field.open()?;
        println!("rank {} is process {}", ranks.rank(), std::process::id());
        ranks.barrier()?;
        if is_last(ranks) {
            std::process::abort();
        }
        ranks
            .device()
            .launch(1, meet_or_panic(&mut window, false))?;
        Ok(window.close()?)
    })
}
