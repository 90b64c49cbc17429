//! Times rank 0's `get` from rank 1 against the driver's copy, and a message against MPI's own. Start it with two ranks.

#![forbid(unsafe_code)]

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fatbin::{Buffer, Stream};
use fatbin_mpi::mpi::topology::SimpleCommunicator;
use fatbin_mpi::mpi::traits::{Communicator, Destination, Source};
use fatbin_mpi::{Ranks, mpi, open_device};
use ranks_bench::{BLOCK_THREADS, PER_BLOCK, get_by_blocks, get_by_threads};

const LEN: usize = 1 << 26;
const RUNS: usize = 21;

fn main() -> Result<()> {
    let started = mpi::initialize_with_threading(mpi::Threading::Funneled);
    let (universe, _) = started.context("MPI has been started already")?;
    let world = universe.world();
    Ranks::run(&world, open_device(&fatbin::embedded!()), |ranks| {
        ensure!(ranks.count() == 2, "start it with `mpirun -np 2`");
        time_gets(ranks)?;
        for bytes in [16 << 10, 64 << 20] {
            time_messages(ranks, &world, bytes)?;
        }
        Ok(())
    })
}

fn numbers_of(rank: usize) -> Vec<u32> {
    let number = |index: u32| index.wrapping_mul(0x9e37_79b9) ^ rank as u32;
    (0..LEN as u32).map(number).collect()
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

/// Has `work` fill `copy`, and gives its time on the device's clock.
fn time(
    stream: &Stream,
    copy: &mut Buffer<u32>,
    work: impl FnOnce(&mut Buffer<u32>) -> fatbin::Result<()>,
) -> Result<Duration> {
    // This also keeps the device busy while the rest is queued.
    stream.zero(copy)?;
    let start = stream.record()?;
    work(copy)?;
    Ok(stream.record()?.elapsed_since(&start)?)
}

/// A way to fill a buffer with rank 1's numbers.
#[derive(Clone, Copy)]
enum Way {
    /// From a buffer of this rank. The others are measured against it.
    Copy,
    ByBlocks,
    ByThreads,
}

const WAYS: [(Way, &str); 3] = [
    (Way::Copy, "the driver's copy"),
    (Way::ByBlocks, "get by blocks"),
    (Way::ByThreads, "get by threads"),
];

/// Rank 1 is idle meanwhile.
fn time_gets(ranks: &Ranks) -> Result<()> {
    let stream = ranks.device().default_stream();
    let mut field = ranks.symmetric(LEN)?;
    stream.write(&mut field.own_mut()?, &numbers_of(ranks.rank()))?;
    let home = field.home();
    let mut window = field.open()?;
    if ranks.rank() == 1 {
        return Ok(window.close()?);
    }
    let expected = numbers_of(1);
    let local = stream.upload(&expected)?;
    let mut copy = stream.zeroed(LEN)?;
    let mut times = WAYS.map(|_| Vec::new());
    for run in 0..=RUNS {
        for ((way, name), times) in WAYS.into_iter().zip(&mut times) {
            let time = time(&stream, &mut copy, |copy| match way {
                Way::Copy => stream.copy(copy, &local),
                Way::ByBlocks => {
                    let threads = LEN / PER_BLOCK * BLOCK_THREADS;
                    stream.launch(threads, get_by_blocks(&mut window, 1, copy))
                }
                Way::ByThreads => stream.launch(LEN, get_by_threads(&mut window, 1, copy)),
            })?;
            if run == 0 {
                ensure!(copy.to_vec()? == expected, "{name} is wrong");
            } else {
                times.push(time);
            }
        }
    }
    let seconds = times.map(median);
    println!("{}, at home on the {home:?}", ranks.device());
    for ((_, name), its_seconds) in WAYS.into_iter().zip(seconds) {
        println!(
            "{name}: {:.1} us, {:.0} GB/s, {:.3} of the copy's rate",
            its_seconds * 1e6,
            (4 * LEN) as f64 / its_seconds / 1e9,
            seconds[0] / its_seconds
        );
    }
    Ok(window.close()?)
}

/// Half of a round trip, from device to device, and for MPI alone from host to host.
fn time_messages(ranks: &Ranks, world: &SimpleCommunicator, bytes: usize) -> Result<()> {
    let is_first = ranks.rank() == 0;
    let other = 1 - ranks.rank();
    let mut on_device = ranks.device().zeroed::<u8>(bytes)?;
    let mut on_host = vec![1_u8; bytes];
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for _ in 0..RUNS {
        ranks.barrier()?;
        let start = Instant::now();
        for is_sender in [is_first, !is_first] {
            if is_sender {
                ranks.send(other, on_device.view(..)?)?;
            } else {
                ranks.receive(other, on_device.view_mut(..)?)?;
            }
        }
        on_device.synchronize()?;
        ours.push(start.elapsed() / 2);

        ranks.barrier()?;
        let process = world.process_at_rank(other as i32);
        let start = Instant::now();
        for is_sender in [is_first, !is_first] {
            if is_sender {
                process.send(&on_host[..]);
            } else {
                process.receive_into(&mut on_host[..]);
            }
        }
        theirs.push(start.elapsed() / 2);
    }
    if is_first {
        let ours = median(ours) * 1e6;
        let theirs = median(theirs) * 1e6;
        println!(
            "a message of {bytes} bytes: {ours:.1} us, and {theirs:.1} us by MPI between hosts: {:.2} times",
            ours / theirs
        );
    }
    Ok(())
}
