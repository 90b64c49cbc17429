//! From a call to a kernel that is queued.

use std::sync::Arc;

use fatbin_device::__private::{BufferUse, Packed};

use crate::gpu::GpuStream;
use crate::launch::{Job, Plan};
use crate::memory::Reached;
use crate::order::Claim;
use crate::untyped::Allocation;
use crate::{Call, Device, Error, Launch, Result, Stream};

impl Device {
    /// Starts a kernel on the default stream. A GPU does not wait for it to end; the CPU does.
    ///
    /// # Errors
    /// Those of [`Stream::launch`].
    pub fn launch(&self, threads: impl Into<Launch>, call: Call<'_>) -> Result<()> {
        let stream = self.gpu_stream().map(Arc::as_ref);
        launch(self, stream, threads.into(), &mut Packed::of(call))
    }
}

impl Stream {
    /// Starts a kernel. A GPU does not wait for it to end; the CPU does.
    ///
    /// # Errors
    /// If the launch is past a limit, a buffer is of another device, or the GPU has no code for the kernel. The CPU
    /// gives the kernel's panic here, and a GPU at the stream's next wait.
    pub fn launch(&self, threads: impl Into<Launch>, call: Call<'_>) -> Result<()> {
        let call = &mut Packed::of(call);
        launch(self.device(), self.on_gpu(), threads.into(), call)
    }
}

fn launch(
    device: &Device,
    stream: Option<&GpuStream>,
    threads: Launch,
    call: &mut Packed,
) -> Result<()> {
    let Some(plan) = prepare(device, threads, call)? else {
        return Ok(());
    };
    let mut job = Job {
        kernel: call.kernel,
        plan,
        words: &mut call.words,
        shared_bytes: call.shared_bytes,
    };
    let Some(stream) = stream else {
        // SAFETY: the call borrows its buffers, which are the CPU's.
        return unsafe { device.run_on_cpu(&mut job) };
    };
    let entry = device.entry(job.kernel)?;
    let claims = claims_of(&call.buffers).map(|(_, claim)| claim);
    // SAFETY: the buffers are of this GPU, and are claimed.
    stream.submit_launches(entry.printers(), claims, |turn| unsafe {
        entry.launch(turn, &mut job)
    })?;
    Ok(())
}

/// Checks that `device` can run `call`. `None` if there is nothing to run.
#[inline]
pub fn prepare(device: &Device, threads: Launch, call: &Packed) -> Result<Option<Plan>> {
    call.check_is_listed().map_err(Error::BadCode)?;
    let name = call.kernel.name;
    let is_here = |buffer: &BufferUse| {
        memory_of(buffer).is_some_and(|(_, user)| user.shares_memory_with(device))
    };
    if !call.buffers.iter().all(is_here) {
        let kernel = format!("kernel `{name}`");
        return Err(Allocation::belongs_elsewhere(&kernel, device));
    }
    if call.shared_bytes > device.limits().shared_bytes {
        return Err(Error::InvalidArgument(format!(
            "kernel `{name}` needs {} bytes of shared memory, and {} gives a block {}: use smaller arrays",
            call.shared_bytes,
            device.id(),
            device.limits().shared_bytes
        )));
    }
    let threads = threads.for_kernel(call.kernel)?;
    threads.plan(device.wave_size() as u32, call.kernel.max_block_threads)
}

/// Of a call that [`prepare`] has passed.
pub fn claims_of<'a>(
    buffers: &[BufferUse<'a>],
) -> impl Iterator<Item = (&'a Arc<Allocation>, Claim<'a>)> + Clone {
    buffers.iter().filter_map(|buffer| {
        let (allocation, _) = memory_of(buffer)?;
        let claim = Claim {
            ledger: &allocation.ledger,
            range: buffer.range.clone(),
            access: buffer.access,
        };
        Some((allocation, claim))
    })
}

/// The allocation, and the device whose kernels may use it. `None` for a buffer of another copy of this crate.
fn memory_of<'a>(buffer: &BufferUse<'a>) -> Option<(&'a Arc<Allocation>, &'a Device)> {
    if let Some(allocation) = buffer.allocation.downcast_ref::<Arc<Allocation>>() {
        return Some((allocation, &allocation.device));
    }
    let reached = buffer.allocation.downcast_ref::<Reached>()?;
    Some((&reached.allocation, &reached.by))
}
