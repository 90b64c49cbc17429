//! A GPU stream.

use std::any::Any;
use std::ffi::c_void;
use std::mem::offset_of;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use fatbin_device::__private::{Geometry, set_geometry};
use fatbin_format::PanicRecord;

use super::context::{Context, Owned};
use super::event::GpuEvent;
use super::graph::GpuGraph;
use super::{Api, GpuBackend, Handle};
use crate::backend::{Address, Backend, Captured, Function, Queue, Route, Signal, Timing};
use crate::launch::Job;
use crate::{Result, lock};

const _: () = assert!(offset_of!(Geometry, panic_gate) == 8 * PanicRecord::GATE_WORD);

pub struct GpuQueue {
    pub stream: Handle,
    /// `None` if the stream is borrowed.
    _owner: Option<Owned>,
    backend: Arc<GpuBackend>,
}

impl GpuQueue {
    pub fn new(backend: Arc<GpuBackend>) -> Result<Self> {
        let owner = backend.new_stream()?;
        Ok(Self {
            stream: owner.handle,
            _owner: Some(owner),
            backend,
        })
    }

    /// # Safety
    /// `stream` is of this GPU, and lives as long as the queue is used.
    pub unsafe fn borrowing(backend: Arc<GpuBackend>, stream: Handle) -> Self {
        Self {
            stream,
            _owner: None,
            backend,
        }
    }

    fn context(&self) -> &Arc<Context> {
        &self.backend.context
    }
}

impl GpuBackend {
    /// Has `work` fill a queue that is otherwise empty, and waits for that.
    pub fn run_errand(self: &Arc<Self>, work: impl FnOnce(&GpuQueue) -> Result<()>) -> Result<()> {
        let mut kept = lock(&self.errands);
        let stream = match &mut *kept {
            Some(stream) => stream,
            none => none.insert(self.new_stream()?),
        };
        // SAFETY: the stream is kept for longer than the queue.
        let queue = unsafe { GpuQueue::borrowing(self.clone(), stream.handle) };
        work(&queue)?;
        queue.drain()
    }
}

fn device_of(sibling: &dyn Backend) -> Handle {
    let sibling = (sibling as &dyn Any).downcast_ref::<GpuBackend>();
    sibling.expect("a GPU of this driver").context.handle
}

impl Queue for GpuQueue {
    unsafe fn zero(&self, range: Range<Address>) -> Result<()> {
        // SAFETY: the range stays allocated, and nothing else uses it, until the fill is done. The stream is live.
        let fill = |api: &Api| unsafe { api.fill(range.start, 0, range.len(), self.stream) };
        self.context().call(fill)
    }

    unsafe fn copy(&self, route: &Route, to: Address, from: Range<Address>) -> Result<()> {
        let bytes = from.len();
        let from = from.start;
        let stream = self.stream;
        let driver = self.context().driver;
        // SAFETY: both ranges stay allocated, and nothing else writes them or reads `to`, until the copy is done. The
        // route keeps both GPUs attached.
        self.context().call(|api| unsafe {
            match route {
                Route::Within => api.copy(to, from, bytes, stream),
                Route::Up => api.upload(to, from, bytes, stream),
                Route::Down => api.download(to, from, bytes, stream),
                Route::Between {
                    to: to_gpu,
                    from: from_gpu,
                } => {
                    let to = (to, device_of(&**to_gpu));
                    let from = (from, device_of(&**from_gpu));
                    driver.copy_between(to, from, bytes, stream)
                }
            }
        })
    }

    unsafe fn launch(&self, function: Function, gate: Address, job: &mut Job) -> Result<()> {
        // The arguments go as one buffer, in the list `extra` of `cuLaunchKernel`. HIP has the same keys.
        // See <https://docs.nvidia.com/cuda/cuda-driver-api/group__CUDA__EXEC.html>.
        const BUFFER_POINTER: usize = 1;
        const BUFFER_SIZE: usize = 2;
        let added_shared_bytes = job.shared_bytes - job.kernel.shape.declared_shared_bytes();
        let context = self.context();
        job.plan.for_each_part(|mut geometry, [x, y, z]| {
            let [size_x, size_y, size_z] = geometry.block_size;
            geometry.panic_gate = gate;
            set_geometry(job.words, geometry);
            let mut bytes = size_of_val(job.words);
            let mut extra: [*mut c_void; 5] = [
                ptr::without_provenance_mut(BUFFER_POINTER),
                job.words.as_mut_ptr().cast(),
                ptr::without_provenance_mut(BUFFER_SIZE),
                (&raw mut bytes).cast(),
                ptr::without_provenance_mut(context.driver.end_of_extra()),
            ];
            // SAFETY: `function` has the signature that these words were packed for, and the driver copies them within
            // the call. Their buffers stay allocated, with no work in conflict, until the kernel is done.
            context.call(|api| unsafe {
                api.launch(
                    function.0,
                    x,
                    y,
                    z,
                    size_x,
                    size_y,
                    size_z,
                    added_shared_bytes as u32,
                    self.stream,
                    ptr::null_mut(),
                    extra.as_mut_ptr(),
                )
            })
        })
    }

    unsafe fn replay(&self, captured: &Captured) -> Result<()> {
        let graph: &GpuGraph = captured.downcast_ref().expect("a graph of this GPU");
        // SAFETY: the graph's memory stays allocated, with no work in conflict, until it is done. The stream is live.
        unsafe { graph.launch(self.stream) }
    }

    fn signal(&self, timing: Timing) -> Result<Arc<dyn Signal>> {
        // SAFETY: the stream is live.
        let event = unsafe { GpuEvent::record(self.context(), self.stream, timing)? };
        Ok(Arc::new(event))
    }

    fn wait_for(&self, signal: &dyn Signal) -> Result<bool> {
        let vendor = self.context().driver.vendor();
        let Some(GpuEvent(event)) = (signal as &dyn Any).downcast_ref() else {
            return Ok(false);
        };
        if event.context.driver.vendor() != vendor {
            return Ok(false);
        }
        // SAFETY: both handles are live. Both drivers take an event of another GPU, and let it be destroyed at once.
        let hold = |api: &Api| unsafe { api.hold_stream(self.stream, event.handle, 0) };
        self.context().call(hold)?;
        Ok(true)
    }

    fn drain(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.context()
            .call(|api| unsafe { api.wait_for_stream(self.stream) })
    }

    fn raw(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.stream)
    }
}
