//! A tree of barriers in shared memory, and one `f64` atomic per block.

use anyhow::{Result, ensure};
use fatbin::{Buffer, Launch};
use fatbin_bench::{BLOCK, dot};

use crate::bench::Bench;
use crate::timing::{compare, medians};

const LEN: usize = 1 << 25;

pub fn run(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let mut random = fastrand::Rng::with_seed(1);
    // Small whole numbers, so that the sum is exact in any order.
    let left: Vec<f64> = (0..LEN).map(|_| random.u8(..).into()).collect();
    let right: Vec<f64> = (0..LEN).map(|_| random.u8(..).into()).collect();
    let products = left.iter().zip(&right).map(|(left, right)| left * right);
    let expected = [products.sum::<f64>()];

    let left = device.upload(&left)?;
    let right = device.upload(&right)?;
    let mut total = device.zeroed(1)?;
    let threads = Launch::new(LEN).with_block([BLOCK as u32, 1, 1]);
    let ours = |total: &mut Buffer<f64>| device.launch(threads, dot(&left, &right, total));
    let mut peer = bench.peer_of_two("peer_dot", &left, &right, &total, [LEN, 1])?;

    ours(&mut total)?;
    ensure!(total.to_vec()? == expected, "our sum is wrong");
    total.zero()?;
    peer()?;
    ensure!(total.to_vec()? == expected, "CUDA C++'s sum is wrong");

    let [time, peer_time] = medians([&mut || ours(&mut total), &mut peer], bench.on_device(3))?;
    compare("dot", time, "CUDA C++", peer_time);
    Ok(())
}
