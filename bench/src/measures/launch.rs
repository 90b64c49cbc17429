//! What a launch costs the host.

use std::time::Instant;

use anyhow::Result;
use fatbin_bench::nothing;

use crate::bench::Bench;
use crate::timing::{Work, medians};

/// Too few launches to fill the driver's queue.
const BURST: u32 = 500;

pub fn run(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let input = device.zeroed::<f32>(32)?;
    let mut output = device.zeroed::<f32>(32)?;
    let mut peer = bench.peer("peer_launch", &input, &output, [32, 1])?;
    let mut ours = || device.launch(32, nothing(2.0, &input, &mut output));
    let on_host = |work: Work| {
        let start = Instant::now();
        for _ in 0..BURST {
            work()?;
        }
        let seconds = start.elapsed().as_secs_f64();
        device.synchronize()?;
        Ok(seconds / f64::from(BURST))
    };

    let [time, peer_time] = medians([&mut ours, &mut peer], on_host)?;
    println!(
        "a launch: {:.2} us, {:.3}x the time of cuLaunchKernel ({:.2} us)",
        time * 1e6,
        time / peer_time,
        peer_time * 1e6
    );
    Ok(())
}
