//! Opens the CPU. `opener` is the package whose `embedded!` asks for it.

use fatbin_device::__private::MAX_SHARED_BYTES;

use super::{DeviceSpec, WaveSize};
use crate::device::{Engine, Identity};
use crate::host::{Cores, Cpu};
use crate::launch::MAX_BLOCK_THREADS;
use crate::{Device, Limits};

/// What most GPUs give a block.
const CHECKED_SHARED_BYTES: usize = 64 * 1024;

/// `instead_of_gpu` says why no GPU is used, if one was wanted.
pub fn open(opener: Option<&'static str>, instead_of_gpu: Option<String>) -> Device {
    let threads = Cores::get().count();
    let plural = if threads == 1 { "" } else { "s" };
    let mut description = format!("({threads} thread{plural})");
    if let Some(why) = instead_of_gpu {
        description += ", since ";
        description += &why;
    }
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
    let cpu = Cpu::Checking { wave_size: lanes };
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
