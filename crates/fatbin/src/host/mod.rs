//! The CPU as a device: buffers are heap memory, and all work is done before its call returns.

mod cores;
mod panics;

use fatbin_device::__private::{Checker, MAX_SHARED_BYTES, set_geometry};

use crate::device::{Engine, Identity};
use crate::launch::{Job, MAX_BLOCK_THREADS};
use crate::{Device, DeviceSpec, Limits, Result, WaveSize};
use cores::Cores;

/// Enough pieces for the cores to even out their loads.
const PIECES_PER_THREAD: usize = 16;

/// What most GPUs give a block.
const CHECKED_SHARED_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy)]
pub enum Cpu {
    Plain,
    Checking(WaveSize),
}

/// `instead_of_gpu` says why no GPU is used, if one was wanted.
pub fn open(opener: Option<&'static str>, instead_of_gpu: Option<String>) -> Device {
    let threads = Cores::get().count();
    let mut description = format!("({threads} thread{})", if threads == 1 { "" } else { "s" });
    description.extend(instead_of_gpu.map(|why| format!(", since {why}")));
    let identity = Identity {
        id: DeviceSpec::Cpu.to_string(),
        description,
        target: None,
        wave_size: 1,
        limits: limits(threads, MAX_SHARED_BYTES),
        memory_bytes: None,
    };
    let cpu = Cpu::Plain;
    Device::new(identity, Engine::Cpu { cpu, opener })
}

pub fn open_checking(opener: Option<&'static str>, wave_size: WaveSize) -> Device {
    let lanes = wave_size as u32;
    let identity = Identity {
        id: DeviceSpec::Check(wave_size).to_string(),
        description: format!("(the checking device, with waves of {lanes} lanes)"),
        target: None,
        wave_size: lanes,
        limits: limits(1, CHECKED_SHARED_BYTES),
        memory_bytes: None,
    };
    let cpu = Cpu::Checking(wave_size);
    Device::new(identity, Engine::Cpu { cpu, opener })
}

fn limits(cores: usize, shared_bytes: usize) -> Limits {
    Limits {
        compute_units: cores,
        threads_per_unit: 1,
        block_threads: MAX_BLOCK_THREADS,
        shared_bytes,
    }
}

impl Cpu {
    /// # Safety
    /// The job's buffers are on the heap, and are borrowed.
    pub unsafe fn run(self, job: &mut Job) -> Result<()> {
        let checker = match self {
            Self::Plain => None,
            Self::Checking(wave_size) => Some(Checker::new(wave_size as u32)),
        };
        job.plan.for_each_part(|geometry, blocks| {
            set_geometry(job.words, geometry);
            let (kernel, words, shared_bytes) = (job.kernel, &*job.words, job.shared_bytes);
            let blocks: usize = blocks.iter().map(|&count| count as usize).product();
            let run = |range| {
                // SAFETY: the buffers are borrowed, and no two ranges overlap.
                panics::catch(kernel.name, || unsafe {
                    (kernel.run_blocks)(words.as_ptr().cast(), shared_bytes, range)
                })
            };
            if let Some(checker) = &checker {
                return checker.watch(|| run(0..blocks));
            }
            let cores = Cores::get();
            let piece = blocks.div_ceil(cores.count() * PIECES_PER_THREAD);
            cores.run(blocks.div_ceil(piece), |number| {
                let first = number * piece;
                run(first..blocks.min(first + piece))
            })
        })
    }
}
