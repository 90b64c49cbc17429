//! Each function of `math` against CUDA's. The lanes of a wave get unrelated arguments.

use std::ops::Range;

use anyhow::{Result, ensure};
use fatbin::{Buffer, Plain};
use fatbin_bench::maths::{CALLS, CASES, Case, FAST_CASES, maths_f32, maths_f64, maths_fast};

use crate::bench::Bench;
use crate::timing::medians;

const THREADS: usize = 1 << 20;

/// A kernel, and what is needed to run its cases.
struct Family<F: Plain> {
    label: &'static str,
    cases: &'static [Case],
    peer: &'static str,
    /// How far our sum and CUDA's may differ, relative to their size.
    tolerance: f64,
    narrow: fn(f64) -> F,
}

pub fn run(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    let singles = Family {
        label: "f32",
        cases: CASES,
        peer: "peer_maths_f32",
        tolerance: 1e-4,
        narrow: |value| value as f32,
    };
    singles.measure(bench, |number, starts, sums| {
        device.launch(THREADS, maths_f32(number, starts, sums))
    })?;

    let doubles = Family {
        label: "f64",
        cases: CASES,
        peer: "peer_maths_f64",
        tolerance: 1e-13,
        narrow: |value| value,
    };
    doubles.measure(bench, |number, starts, sums| {
        device.launch(THREADS, maths_f64(number, starts, sums))
    })?;

    let fast = Family {
        label: "fast",
        cases: FAST_CASES,
        peer: "peer_maths_fast",
        ..singles
    };
    fast.measure(bench, |number, starts, sums| {
        device.launch(THREADS, maths_fast(number, starts, sums))
    })
}

impl<F: Plain + Into<f64>> Family<F> {
    fn measure(
        &self,
        bench: &Bench,
        ours: impl Fn(u32, &Buffer<[F; 2]>, &mut Buffer<F>) -> fatbin::Result<()>,
    ) -> Result<()> {
        let device = &bench.device;
        for (number, case) in self.cases.iter().enumerate() {
            let name = format!("maths {} {}", self.label, case.name);
            let starts = device.upload(&self.starts(case))?;
            let mut sums = device.zeroed(THREADS)?;
            let peer_sums = device.zeroed::<F>(THREADS)?;
            let mut peer = bench.peer(self.peer, &starts, &peer_sums, [THREADS, number])?;
            let mut work = || ours(number as u32, &starts, &mut sums);
            let [time, peer_time] = medians([&mut work, &mut peer], bench.on_device(1))?;

            for (found, expected) in sums.to_vec()?.into_iter().zip(peer_sums.to_vec()?) {
                let found: f64 = found.into();
                let expected: f64 = expected.into();
                let allowed = self.tolerance * (expected.abs() + f64::from(CALLS));
                ensure!(
                    (found - expected).abs() <= allowed,
                    "{name}: our sum is {found}, and CUDA's {expected}"
                );
            }
            println!(
                "{name}: {:.0} us, {:.2}x the time of CUDA ({:.0} us)",
                time * 1e6,
                time / peer_time,
                peer_time * 1e6
            );
        }
        Ok(())
    }

    fn starts(&self, case: &Case) -> Vec<[F; 2]> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut within = |range: &Range<f64>| {
            (self.narrow)(range.start + random.f64() * (range.end - range.start))
        };
        (0..THREADS)
            .map(|_| [within(&case.x), within(&case.y)])
            .collect()
    }
}
