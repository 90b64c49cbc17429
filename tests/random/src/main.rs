//! Runs each random kernel on the best device, or on the one that `FATBIN_DEVICE` names, and on the CPU.

use anyhow::{Result, ensure};
use fatbin::{Buffer, Call, Device, DeviceSpec};
use random_kernels::{Bytes, Results, WORDS_PER_THREAD};

const THREADS: usize = 1000;

type Kernel = for<'a> fn(&'a Buffer<Bytes>, &'a mut Buffer<Results>) -> Call<'a>;

const KERNELS: &[Kernel] = include!(concat!(env!("OUT_DIR"), "/calls.rs"));

fn main() -> Result<()> {
    let device = Device::open(&fatbin::embedded!())?;
    let cpu = Device::open_with(&fatbin::embedded!(), DeviceSpec::Cpu)?;
    ensure!(
        device.target().is_some(),
        "there is nothing to compare the CPU with: {device}"
    );
    let words = edges_and_others();
    for (number, &kernel) in KERNELS.iter().enumerate() {
        let found = run(&device, kernel, &words)?;
        let expected = run(&cpu, kernel, &words)?;
        for (thread, (found, expected)) in found.iter().zip(&expected).enumerate() {
            ensure!(
                found == expected,
                "thread {thread} of random_{number} gives {found:x?}, not {expected:x?}"
            );
        }
    }
    println!(
        "{} kernels agree on {} and on the CPU",
        KERNELS.len(),
        device.id()
    );
    Ok(())
}

fn run(device: &Device, kernel: Kernel, words: &[Bytes]) -> Result<Vec<Results>> {
    let mut results = device.zeroed(THREADS)?;
    device.launch(THREADS, kernel(&device.upload(words)?, &mut results))?;
    Ok(results.to_vec()?)
}

/// A third are next to a power of two, where each width has its limits.
fn edges_and_others() -> Vec<Bytes> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || match random.u8(..3) {
        0 => (1_u128 << random.u32(..128)).wrapping_add_signed(random.i128(-2..=1)),
        1 => random.u128(..) >> random.u32(..128),
        _ => random.u128(..),
    };
    (0..THREADS * WORDS_PER_THREAD)
        .map(|_| word().to_le_bytes())
        .collect()
}
