//! Runs `saxpy` on a stream of its own, between two events.

use anyhow::{Result, ensure};
use saxpy::{Four, saxpy};

const FOURS: usize = 1 << 18;

fn main() -> Result<()> {
    let device = fatbin::Device::open(&fatbin::embedded!())?;
    eprintln!("running on {device}");

    let ramp = |scale: f32, offset: f32| -> Vec<Four> {
        (0..FOURS)
            .map(|four| Four([0, 1, 2, 3].map(|lane| scale * (4 * four + lane) as f32 + offset)))
            .collect()
    };
    let x = device.upload(&ramp(1.0, 0.0))?;
    let mut y = device.upload(&ramp(0.0, 1.0))?;
    device.synchronize()?;

    let stream = device.new_stream()?;
    let start = stream.record()?;
    stream.launch(FOURS, saxpy(2.0, &x, &mut y))?;
    let time = stream.record()?.elapsed_since(&start)?;

    ensure!(y.to_vec()? == ramp(2.0, 1.0), "a result is wrong");
    println!("{} results are right, in {time:?}", 4 * FOURS);
    Ok(())
}
