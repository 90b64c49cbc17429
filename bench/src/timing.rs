//! Fair timing of several ways to do one job.

use anyhow::Result;
use fatbin::Device;

const TURNS: usize = 21;

pub type Work<'a> = &'a mut dyn FnMut() -> fatbin::Result<()>;

/// Takes turns, so that a drifting clock favours none, and gives each one's median.
pub fn medians<const N: usize>(
    mut works: [Work; N],
    mut time: impl FnMut(Work) -> Result<f64>,
) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..TURNS {
        for (work, times) in works.iter_mut().zip(&mut times) {
            times.push(time(work)?);
        }
    }
    Ok(times.map(median))
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Seconds per run on the device's clock. The first run keeps the GPU busy while the others are queued.
pub fn on_device(device: &Device, runs: u32) -> impl FnMut(Work) -> Result<f64> + use<> {
    let stream = device.default_stream();
    move |work| {
        work()?;
        let start = stream.record()?;
        for _ in 0..runs {
            work()?;
        }
        let elapsed = stream.record()?.elapsed_since(&start)?;
        Ok(elapsed.as_secs_f64() / f64::from(runs))
    }
}

/// Prints two times, which are given in seconds, and our speed as a multiple of the peer's.
pub fn compare(what: &str, ours: f64, peer_name: &str, peer: f64) {
    println!(
        "{what}: {:.2} us, {:.3}x the speed of {peer_name} ({:.2} us)",
        ours * 1e6,
        peer / ours,
        peer * 1e6
    );
}
