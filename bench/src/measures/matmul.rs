//! The example's tiled product, which reads from shared memory above all.

use anyhow::{Result, ensure};
use fatbin::{Buffer, Launch};
use fatbin_bench::matmul::{TILE, multiply};

use crate::bench::Bench;
use crate::timing::{compare, medians};

const SIDE: usize = 2048;

pub fn run(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let mut random = fastrand::Rng::with_seed(1);
    // Small whole numbers, so that every sum is exact.
    let left: Vec<f32> = (0..SIDE * SIDE).map(|_| random.i8(-8..8).into()).collect();
    let right: Vec<f32> = (0..SIDE * SIDE).map(|_| random.i8(-8..8).into()).collect();
    // The host works out the diagonal alone. The rest is compared with the peer's.
    let on_diagonal = |at: usize| {
        (0..SIDE)
            .map(|k| left[at * SIDE + k] * right[k * SIDE + at])
            .sum()
    };
    let diagonal: Vec<f32> = (0..SIDE).map(on_diagonal).collect();

    let left = device.upload(&left)?;
    let right = device.upload(&right)?;
    let mut product = device.zeroed(SIDE * SIDE)?;
    let threads = Launch::new([SIDE; 2]).with_block([TILE as u32, TILE as u32, 1]);
    let ours =
        |product: &mut Buffer<f32>| device.launch(threads, multiply(SIDE, &left, &right, product));
    let mut peer = bench.peer_of_two("peer_matmul", &left, &right, &product, [SIDE; 2])?;

    ours(&mut product)?;
    let our_product = product.to_vec()?;
    ensure!(
        our_product.iter().step_by(SIDE + 1).eq(&diagonal),
        "our product is wrong"
    );
    product.zero()?;
    peer()?;
    ensure!(
        product.to_vec()? == our_product,
        "our product differs from CUDA C++'s"
    );

    let [time, peer_time] = medians([&mut || ours(&mut product), &mut peer], bench.on_device(2))?;
    compare("matmul", time, "CUDA C++", peer_time);
    Ok(())
}
