//! A float atomic per thread, on few addresses.

use anyhow::{Result, ensure};
use fatbin::{Buffer, Launch};
use fatbin_bench::{BLOCK, scatter_add};

use crate::bench::Bench;
use crate::timing::{compare, medians};

const VALUES: usize = 1 << 24;
const BINS: usize = 1024;

pub fn run(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let mut random = fastrand::Rng::with_seed(1);
    let indices: Vec<u32> = (0..VALUES).map(|_| random.u32(..BINS as u32)).collect();
    // Small whole numbers, so that a sum is exact in any order.
    let values: Vec<f32> = (0..VALUES).map(|_| random.u8(1..=4).into()).collect();
    let mut expected = vec![0.0; BINS];
    for (&index, value) in indices.iter().zip(&values) {
        expected[index as usize] += value;
    }

    let indices = device.upload(&indices)?;
    let values = device.upload(&values)?;
    // Both use these bins, since the speed of atomics depends on where their memory lies.
    let mut bins = device.zeroed(BINS)?;
    let threads = Launch::new(VALUES).with_block([BLOCK as u32, 1, 1]);
    let ours =
        |bins: &mut Buffer<f32>| device.launch(threads, scatter_add(&indices, &values, bins));
    let mut peer = bench.peer_of_two("peer_scatter_add", &indices, &values, &bins, [VALUES, 1])?;

    ours(&mut bins)?;
    ensure!(bins.to_vec()? == expected, "our sums are wrong");
    bins.zero()?;
    peer()?;
    ensure!(bins.to_vec()? == expected, "CUDA C++'s sums are wrong");

    let [time, peer_time] = medians([&mut || ours(&mut bins), &mut peer], bench.on_device(3))?;
    compare("scatter-add", time, "CUDA C++", peer_time);
    Ok(())
}
