//! A kernel that memory alone limits.

use anyhow::{Result, ensure};
use fatbin_bench::saxpy::{Four, saxpy};

use crate::bench::Bench;
use crate::timing::{compare, medians};

const FOURS: usize = 1 << 26;

pub fn run(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let values: Vec<_> = (0..FOURS)
        .map(|index| Four([(index as f32).sqrt(), 0.1, index as f32, -3.7]))
        .collect();
    let x = device.upload(&values)?;
    let mut our_y = x.copy_to(device)?;
    let their_y = x.copy_to(device)?;
    let mut ours = || device.launch(FOURS, saxpy(2.0, &x, &mut our_y));
    let mut peer = bench.peer("peer_saxpy", &x, &their_y, [FOURS, 1])?;

    let [time, peer_time] = medians([&mut ours, &mut peer], bench.on_device(3))?;
    ensure!(
        our_y.to_vec()? == their_y.to_vec()?,
        "our results differ from CUDA C++'s"
    );
    compare("saxpy", time, "CUDA C++", peer_time);
    Ok(())
}
