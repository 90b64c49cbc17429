//! What a device tells of itself.

use crate::backend::Place;
use crate::{Device, Result};

/// A GPU's memory at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// All that it has.
    pub total_bytes: usize,
    /// What no process has taken. OpenCL does not tell, so there it is what fatbin has not taken in this one.
    pub free_bytes: usize,
    /// What dropped buffers have left in the pool. Our allocations can have this too.
    pub pooled_bytes: usize,
}

/// How much a device runs at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// As the driver counts them: NVIDIA's multiprocessors, Intel's cores, and AMD's compute units or, on RDNA, pairs
    /// of them. On the CPU, its threads.
    pub compute_units: usize,
    /// The most threads that one compute unit holds.
    pub threads_per_unit: usize,
    /// The most threads in a block.
    pub block_threads: usize,
    /// The most shared memory of a block, which is at least 48 KiB.
    pub shared_bytes: usize,
}

impl Device {
    /// How much memory a GPU has, and has left. `None` on the CPU, whose buffers are ordinary memory.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn memory(&self) -> Result<Option<Memory>> {
        let (Some(gpu), Some(total_bytes)) = (self.gpu(), self.0.identity.memory_bytes) else {
            return Ok(None);
        };
        Ok(Some(Memory {
            total_bytes,
            free_bytes: gpu.backend.free_bytes()?,
            pooled_bytes: gpu.store.pool(Place::Device).bytes(),
        }))
    }

    /// Its compute units, and what one of them holds.
    ///
    /// ```
    /// # let device = fatbin::Device::open(&fatbin::embedded!())?;
    /// let limits = device.limits();
    /// let threads_at_once = limits.compute_units * limits.threads_per_unit;
    /// assert!(threads_at_once > 0);
    /// # Ok::<(), fatbin::Error>(())
    /// ```
    pub fn limits(&self) -> Limits {
        self.0.identity.limits
    }
}
