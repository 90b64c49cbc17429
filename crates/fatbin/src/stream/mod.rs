mod event;

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

pub use event::Event;

use crate::gpu::{GpuStream, SharedGpu};
use crate::{Device, Result};

/// A device's work that runs in order. Different streams may overlap. On the CPU all work is done within its call.
///
/// ```
/// # use fatbin_device::{Output, Thread, kernel};
/// # #[kernel] pub fn double(thread: Thread, input: &[u32], mut output: Output<u32>) { output.set(2 * input[thread.index()]) }
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let copying = device.new_stream()?;
/// let computing = device.new_stream()?;
/// let input = copying.upload(&[1, 2, 3])?;
/// let mut output = computing.temporary(3)?;
/// // The kernel reads `input`, so it waits for the upload.
/// computing.launch(3, double(&input, &mut output))?;
/// assert_eq!(computing.to_vec(&output)?, [2, 4, 6]);
/// # Ok(()) }
/// ```
///
/// # Across threads and streams
/// Clones are the same stream, and any thread may use it. Streams cannot race on memory: before one uses a range that
/// another writes, or writes a range that another uses, it waits for that work. That wait is on the device. The host
/// waits only when it asks for a result.
///
/// It may be dropped with work queued, which goes on. That does not wait.
///
/// # A kernel's panic
/// It belongs to its stream, whose next wait reports it, once. To read memory that the stream has written, as
/// [`Buffer::to_vec`](crate::Buffer::to_vec) does, is such a wait. Each stream that has been made to wait for the
/// kernel reports it once too, since its own results are then in doubt. No other stream is affected.
#[derive(Clone)]
pub struct Stream {
    device: Device,
    /// `None` on the CPU.
    on_gpu: Option<Arc<GpuStream>>,
}

impl Device {
    /// The stream that [`launch`](Self::launch) and a buffer's own methods use.
    pub fn default_stream(&self) -> Stream {
        Stream::new(self, self.gpu_stream().cloned())
    }

    /// A stream whose work may run beside that of the others.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn new_stream(&self) -> Result<Stream> {
        let on_gpu = self.gpu().map(SharedGpu::new_stream).transpose()?;
        Ok(Stream::new(self, on_gpu))
    }
}

impl Stream {
    fn new(device: &Device, on_gpu: Option<Arc<GpuStream>>) -> Self {
        let device = device.clone();
        Self { device, on_gpu }
    }

    pub(crate) fn on_gpu(&self) -> Option<&GpuStream> {
        self.on_gpu.as_deref()
    }

    /// Borrows a `hipStream_t`, `CUstream` or `cl_command_queue` that another library owns, so that our work is in
    /// order with its own.
    ///
    /// On HIP and CUDA, null is the driver's default stream. On the CPU `raw` is not looked at.
    ///
    /// # Safety
    /// `raw` is a stream of `device`, and is not being captured. On CUDA and OpenCL it is of the context that
    /// [`Device::as_raw`] gives, and on OpenCL it is an in-order queue. It lives until this and all its clones are
    /// dropped; our work in it need not have ended by then.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Self {
        let Some(gpu) = device.gpu() else {
            return Self::new(device, None);
        };
        // SAFETY: `raw` is a stream of this GPU, and the queue gets no work once the last clone is dropped.
        let queue = unsafe { gpu.backend.clone().borrow_queue(raw) };
        Self::new(device, Some(gpu.stream_on(queue)))
    }

    /// The device that it was made from.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits until the stream's work is done.
    ///
    /// # Errors
    /// The first panic of a kernel in that work, unless an earlier wait has given it.
    pub fn synchronize(&self) -> Result<()> {
        self.on_gpu().map_or(Ok(()), GpuStream::synchronize)
    }

    /// The `hipStream_t`, `CUstream` or `cl_command_queue`, valid while this stream lives; null on the CPU.
    pub fn as_raw(&self) -> *mut c_void {
        let on_gpu = self.on_gpu();
        on_gpu.map_or(std::ptr::null_mut(), |stream| stream.timeline.raw())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.device.id())
    }
}
