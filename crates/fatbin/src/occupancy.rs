use fatbin_device::__private::Packed;

use crate::launching::prepare;
use crate::{Call, Device, Error, Launch, Result};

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
    /// Their share of [`Limits::threads_per_unit`](crate::Limits::threads_per_unit), from 0 to 1.
    pub share: f64,
}

impl Device {
    /// The occupancy of a launch with these arguments. Nothing runs. The CPU runs one block on each thread.
    ///
    /// # Errors
    /// Those of [`Stream::launch`](crate::Stream::launch), but for a panic, and if there are no threads.
    pub fn occupancy(&self, threads: impl Into<Launch>, call: Call<'_>) -> Result<Occupancy> {
        let call = Packed::of(call);
        let Some(plan) = prepare(self, threads.into(), &call)? else {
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
