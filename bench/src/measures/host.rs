//! What a program does around its kernels: copies, waits, temporaries and graphs, on the host's clock.

use std::time::Instant;

use anyhow::{Result, ensure};
use fatbin::{Buffer, Graph};
use fatbin_bench::bump;

use crate::bench::Bench;
use crate::rig::ensure_each;
use crate::timing::{Work, medians};

/// 256 MiB.
const LEN: usize = 64 << 20;
/// `host.cu` has the same two.
const PIECES: usize = 16;
const GRAPH_KERNELS: u32 = 100;
const TEMPORARY_LEN: usize = 1 << 20;

pub fn run(bench: &Bench) -> Result<()> {
    copies(bench)?;
    pipeline(bench)?;
    round_trips(bench)?;
    blocking(bench)
}

/// The peer `name` of `host.cu`, on the whole of `buffer`.
fn peer(
    bench: &Bench,
    name: &str,
    buffer: &Buffer<u32>,
) -> Result<impl FnMut() -> fatbin::Result<()> + use<>> {
    let bytes = size_of::<u32>() * buffer.len();
    bench.peer(&format!("peer_{name}"), buffer, buffer, [bytes, 4])
}

/// Times `runs` of each, and a wait for them.
fn race(bench: &Bench, what: &str, runs: u32, ours: Work, peer: Work) -> Result<()> {
    let on_host = |work: Work| {
        let start = Instant::now();
        for _ in 0..runs {
            work()?;
        }
        bench.device.synchronize()?;
        Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(runs))
    };
    let [time, peer_time] = medians([ours, peer], on_host)?;
    println!(
        "{what}: {time:.2} us, {:.3}x the time of CUDA C++ ({peer_time:.2} us)",
        time / peer_time
    );
    Ok(())
}

fn copies(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let stream = bench.device.default_stream();
    let mut pageable = Vec::from_iter(0..LEN as u32);
    let mut buffer = device.zeroed(LEN)?;
    let mut pinned = device.pinned(LEN)?;
    let theirs = device.zeroed(LEN)?;
    let race =
        |name: &str, ours: Work| race(bench, name, 1, ours, &mut peer(bench, name, &theirs)?);

    race("pageable_up", &mut || buffer.write(0, &pageable))?;
    race("pinned_down", &mut || stream.copy(&mut pinned, &buffer))?;
    buffer.zero()?;
    race("pinned_up", &mut || stream.copy(&mut buffer, &pinned))?;
    pageable.fill(0);
    race("pageable_down", &mut || buffer.read(0, &mut pageable))?;
    race("to_vec", &mut || buffer.to_vec().map(drop))?;
    ensure_each(&pageable, |index| index as u32)
}

/// Up, a kernel, and down, in pieces that take turns on two streams.
fn pipeline(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let streams = [device.new_stream()?, device.new_stream()?];
    let mut input = device.pinned(LEN)?;
    let mut output = device.pinned(LEN)?;
    input
        .as_mut_slice()?
        .copy_from_slice(&Vec::from_iter(0..LEN as u32));
    let mut buffer = device.zeroed(LEN)?;
    let mut peer = peer(bench, "pipeline", &buffer)?;
    let mut ours = || {
        for piece in 0..PIECES {
            let range = piece * LEN / PIECES..(piece + 1) * LEN / PIECES;
            let stream = &streams[piece % 2];
            let mut part = buffer.view_mut(range.clone())?;
            stream.copy(&mut part, &input.view(range.clone())?)?;
            stream.launch(part.len(), bump(&mut part))?;
            stream.copy(&mut output.view_mut(range)?, &part)?;
        }
        streams.iter().try_for_each(fatbin::Stream::synchronize)
    };
    race(bench, "pipeline", 1, &mut ours, &mut peer)?;
    ensure_each(output.as_slice()?, |index| index as u32 + 1)
}

fn round_trips(bench: &Bench) -> Result<()> {
    const RUNS: u32 = 200;
    let device = &bench.device;
    let stream = bench.device.default_stream();
    let mut value = device.zeroed(1)?;
    let theirs = device.zeroed(1)?;
    let race_with = |name: &str, runs, ours: Work| {
        race(bench, name, runs, ours, &mut peer(bench, name, &theirs)?)
    };

    race_with("launch_and_wait", RUNS, &mut || {
        device.launch(1, bump(&mut value))?;
        device.synchronize()
    })?;
    race_with("launch_and_read", RUNS, &mut || {
        device.launch(1, bump(&mut value))?;
        value.read(0, &mut [0])
    })?;
    let mut graph = Graph::new(device);
    for _ in 0..GRAPH_KERNELS {
        graph.launch(1, bump(&mut value))?;
    }
    race_with("graph", 10, &mut || stream.replay(graph.with(&mut value)))?;
    ensure!(
        value.to_vec()? == theirs.to_vec()?,
        "we ran another number of kernels than CUDA C++"
    );

    let mut peer = bench.peer("peer_temporary", &theirs, &theirs, [4 * TEMPORARY_LEN, 4])?;
    let mut ours = || stream.launch(1, bump(&mut stream.temporary(TEMPORARY_LEN)?));
    race(bench, "temporary", RUNS, &mut ours, &mut peer)
}

/// How long the host takes over calls that must not wait for a busy stream.
fn blocking(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let other = bench.device.new_stream()?;
    let mut busy = device.zeroed(LEN)?;
    let unrelated = device.zeroed::<u32>(TEMPORARY_LEN)?;
    other.launch(LEN, bump(&mut busy))?;
    other.synchronize()?;
    let start = Instant::now();
    for _ in 0..150 {
        device.launch(LEN, bump(&mut busy))?;
    }
    let queued = Instant::now();
    other.launch(LEN, bump(&mut busy))?;
    drop((busy, unrelated));
    let taken = queued.elapsed();
    other.synchronize()?;
    println!(
        "a dependency and two drops: {taken:.1?}, behind {:.1?} of kernels",
        start.elapsed()
    );
    Ok(())
}
