//! What a device tells of itself.

use fatbin_device::__private::Packed;

use crate::backend::Place;
use crate::{Call, Device, Error, Launch, Result};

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

/// How much of a device one kernel can fill, given its registers and its shared memory.
///
/// It is the driver's estimate. On RDNA, HIP 6.3 counts for one compute unit of a pair, and so gives half. OpenCL makes
/// none, so there it allows for threads and shared memory alone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The size of a block that this is for.
    pub block_threads: usize,
    /// How many blocks one compute unit runs at once.
    pub blocks_per_unit: usize,
    /// Their share of [`Limits::threads_per_unit`], from 0 to 1.
    pub share: f64,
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

    /// The occupancy of a launch with these arguments. Nothing runs. The CPU runs one block on each thread.
    ///
    /// # Errors
    /// Those of [`Stream::launch`](crate::Stream::launch), but for a panic, and if there are no threads.
    pub fn occupancy(&self, threads: impl Into<Launch>, call: Call<'_>) -> Result<Occupancy> {
        let call = Packed::of(call);
        let Some(plan) = crate::stream::prepare(self, threads.into(), &call)? else {
            let message = "a launch of no threads has no occupancy: give it the threads of a block";
            return Err(Error::InvalidArgument(message.into()));
        };
        let mut blocks_per_unit = 1;
        if self.gpu().is_some() {
            let entry = self.entry(call.kernel)?;
            let added_bytes = call.shared_bytes - call.kernel.shape.declared_shared_bytes();
            let threads = plan.block_threads();
            blocks_per_unit = entry
                .code
                .blocks_per_unit(entry.function, threads, added_bytes)?;
        }
        let block_threads = plan.block_threads() as usize;
        let threads_at_once = blocks_per_unit * block_threads;
        let share = threads_at_once as f64 / self.limits().threads_per_unit as f64;
        Ok(Occupancy {
            block_threads,
            blocks_per_unit,
            share: share.min(1.0),
        })
    }
}
