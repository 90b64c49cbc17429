//! The huge checks need more memory than most GPUs have. A smaller one skips them, and has not failed.

use std::fmt;

use anyhow::{Result, bail};
use fatbin::{Device, Error, Memory};

/// The error by which a check says that it does not fit the device, and why.
#[derive(Debug)]
pub struct Skipped(String);

impl fmt::Display for Skipped {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Skipped {}

/// A GPU's memory, with nothing left in its pool.
pub fn gpu_memory(device: &Device) -> Result<Memory> {
    device.release_memory()?;
    match device.memory()? {
        Some(memory) => Ok(memory),
        None => bail!(Skipped("it needs a GPU".into())),
    }
}

pub fn needs_free_gigabytes(device: &Device, needed: usize) -> Result<()> {
    let free = gpu_memory(device)?.free_bytes / 1_000_000_000;
    if free < needed {
        bail!(Skipped(format!("it needs {needed} GB; {free} are free")));
    }
    Ok(())
}

/// OpenCL limits the size of one buffer. Running out of memory is another error, and stays a failure.
pub fn needs_buffer_of(device: &Device, bytes: usize) -> Result<()> {
    match device.zeroed::<u8>(bytes) {
        Ok(buffer) => drop(buffer),
        Err(Error::InvalidArgument(limit)) => bail!(Skipped(limit)),
        Err(error) => bail!(error),
    }
    Ok(device.release_memory()?)
}
