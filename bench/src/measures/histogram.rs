//! Atomics in shared memory, and a loop over a small array that must stay in registers.

use anyhow::{Result, ensure};
use fatbin::{Buffer, Launch};
use fatbin_bench::{BINS, histogram};

use crate::bench::Bench;
use crate::timing::{compare, medians};

const WORDS: usize = 1 << 26;
/// Enough to fill a large GPU, and few enough that adding up the blocks costs little.
const THREADS: usize = 1 << 20;

pub fn run(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<u32> = (0..WORDS).map(|_| random.u32(..)).collect();
    let mut expected = [0; BINS];
    for byte in words.iter().flat_map(|word| word.to_le_bytes()) {
        expected[usize::from(byte)] += 1;
    }

    let words = device.upload(&words)?;
    let mut counts = device.zeroed(BINS)?;
    let threads = Launch::new(THREADS).with_block([BINS as u32, 1, 1]);
    let ours = |counts: &mut Buffer<u32>| device.launch(threads, histogram(&words, counts));
    let mut peer = bench.peer("peer_histogram", &words, &counts, [WORDS, THREADS])?;

    ours(&mut counts)?;
    ensure!(counts.to_vec()? == expected, "our counts are wrong");
    counts.zero()?;
    peer()?;
    ensure!(counts.to_vec()? == expected, "CUDA C++'s counts are wrong");

    let [time, peer_time] = medians([&mut || ours(&mut counts), &mut peer], bench.on_device(5))?;
    compare("histogram", time, "CUDA C++", peer_time);
    Ok(())
}
