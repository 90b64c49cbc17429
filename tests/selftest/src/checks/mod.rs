//! The checks, and what they share. Most modules launch the kernels of the library's module of the same name.

mod conformance;
mod contention;
mod device_library;
mod fusing;
mod generics;
mod graphs;
mod locals;
mod maths;
mod memory;
mod numbers;
mod ordering;
mod panics;
mod primitives;
mod printing;
mod room;
mod run_time;
mod scopes;
mod sharing;
mod statics;
mod storm;
mod symbols;
mod targets;
mod transfers;
mod waves;

use std::thread;

use anyhow::{Result, ensure};
use fatbin::{Device, Error, RawDevice};

pub use room::Skipped;

/// Takes the device to check, and another one.
type Check = fn(&Device, &Device) -> Result<()>;

/// Each module lists its own, by name.
type Checks = &'static [(&'static str, Check)];

const GROUPS: &[Checks] = &[
    device_library::CHECKS,
    waves::CHECKS,
    memory::CHECKS,
    maths::CHECKS,
    conformance::CHECKS,
    contention::CHECKS,
    symbols::CHECKS,
    statics::CHECKS,
    locals::CHECKS,
    panics::CHECKS,
    numbers::CHECKS,
    targets::CHECKS,
    scopes::CHECKS,
    printing::CHECKS,
    generics::CHECKS,
    fusing::CHECKS,
    primitives::CHECKS,
    run_time::CHECKS,
    transfers::CHECKS,
    ordering::CHECKS,
    graphs::CHECKS,
    sharing::CHECKS,
];

pub fn all() -> impl Iterator<Item = (&'static str, Check)> {
    GROUPS.iter().copied().flatten().copied()
}

/// Numbers up to `most`, which are the same in every run.
fn random(len: usize, most: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..=most)).collect()
}

/// Names the first element that differs.
fn same<T: PartialEq + std::fmt::Debug>(
    found: Vec<T>,
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    let expected: Vec<T> = expected.into_iter().collect();
    ensure!(
        found.len() == expected.len(),
        "{} elements, not {}",
        found.len(),
        expected.len()
    );
    for (index, (found, expected)) in found.iter().zip(&expected).enumerate() {
        ensure!(
            found == expected,
            "element {index} is {found:?}, not {expected:?}"
        );
    }
    Ok(())
}

/// Fails unless `outcome` is an invalid argument whose message has these `words`.
fn is_refused<T: std::fmt::Debug>(outcome: fatbin::Result<T>, words: &str) -> Result<()> {
    let has_words = matches!(&outcome, Err(Error::InvalidArgument(text)) if text.contains(words));
    ensure!(
        has_words,
        "expected an error about `{words}`, got {outcome:?}"
    );
    Ok(())
}

/// Runs `work` in `count` threads at once, each with its number.
fn in_threads<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let work = &work;
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for number in 0..count {
            threads.push(scope.spawn(move || work(number)));
        }
        let mut results = Vec::new();
        for thread in threads {
            results.push(thread.join().expect("no panic")?);
        }
        Ok(results)
    })
}

fn is_gpu(device: &Device) -> bool {
    device.as_raw() != RawDevice::Cpu
}
