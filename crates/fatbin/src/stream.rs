use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use fatbin_device::__private::Packed;

use crate::backend::{Moment, Queue};
use crate::buffer::Allocation;
use crate::{Call, Device, Error, Launch, Result};

/// A device's work that runs in order. Different streams may overlap.
///
/// Streams cannot race on a buffer: before one uses what another writes, or writes what another uses,
/// the host waits for that other stream.
#[derive(Clone)]
pub struct Stream {
    pub(crate) queue: Arc<dyn Queue>,
    pub(crate) device: Device,
}

/// A point in a stream's work, for timing on the device's own clock.
pub struct Event {
    moment: Box<dyn Moment>,
    device: Device,
}

impl Stream {
    /// Starts a kernel. A GPU does not wait for it to end; the CPU does.
    ///
    /// So a kernel's panic comes back from this call on the CPU, and on a GPU from the next call that waits
    /// for this stream, such as [`Buffer::to_vec`](crate::Buffer::to_vec). It is reported once per stream
    /// that had kernels running: threads that must each see their own errors need a stream each.
    pub fn launch(&self, threads: impl Into<Launch>, call: Call<'_>) -> Result<()> {
        launch(
            &self.device,
            &self.queue,
            threads.into(),
            &mut Packed::of(call),
        )
    }

    /// Waits until the stream's work is done.
    pub fn synchronize(&self) -> Result<()> {
        self.queue.wait()
    }

    /// Marks the end of the work so far.
    pub fn record(&self) -> Result<Event> {
        Ok(Event {
            moment: self.queue.record()?,
            device: self.device.clone(),
        })
    }

    /// The `hipStream_t` or `CUstream`, valid while this stream lives; null on the CPU.
    pub fn as_raw(&self) -> *mut c_void {
        self.queue.raw()
    }
}

pub(crate) fn launch(
    device: &Device,
    queue: &Arc<dyn Queue>,
    threads: Launch,
    call: &mut Packed,
) -> Result<()> {
    for buffer in &call.buffers {
        let allocation = buffer
            .allocation
            .downcast_ref::<Allocation>()
            .filter(|allocation| allocation.device.is(device));
        let Some(allocation) = allocation else {
            return Err(Error::InvalidArgument(format!(
                "kernel `{}` on {} was given a buffer of another device: copy it over with `Buffer::copy_to`",
                call.kernel.name,
                device.id()
            )));
        };
        allocation.prepare(queue, buffer.access)?;
    }
    let Some(plan) = threads.plan(device.0.identity.wave_size, call.kernel.max_block_threads)?
    else {
        return Ok(());
    };
    // SAFETY: each buffer is of this device, and `prepare` has ordered its use and delays its freeing.
    unsafe { queue.launch(&plan, call) }
}

impl Event {
    /// Waits for both events, and gives the time from `earlier` to this one.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        if !self.device.is(&earlier.device) {
            return Err(Error::InvalidArgument(
                "these events are of different devices, which share no clock".into(),
            ));
        }
        self.moment.since(&*earlier.moment)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.device.id())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.device.id())
    }
}
