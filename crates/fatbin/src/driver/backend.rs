//! One GPU of HIP's or CUDA's.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::{Arc, Mutex};

use fatbin_format::Version;
use fatbin_format::code_object::CodeObject;

use super::context::{Context, Owned};
use super::module::Module;
use super::queue::GpuQueue;
use super::sharing::GpuSharing;
use super::{Api, Driver, GraphApi, OUT_OF_MEMORY, graph};
use crate::backend::{Address, Backend, Captured, Code, Place, Queue, Sharing};
use crate::discovery::Gpu;
use crate::messages::Records;
use crate::{Error, RawDevice, Result, lock};

/// A stream of ours does not wait for the null stream, which other libraries may use.
const NON_BLOCKING: u32 = 1;

pub struct GpuBackend {
    pub context: Arc<Context>,
    pub records: Records,
    /// The most shared memory that a block may have.
    pub shared_bytes: usize,
    graphs: Option<&'static GraphApi>,
    sharing: Option<GpuSharing>,
    /// For reading a module's variables, which must not queue behind the program's work.
    errands: Mutex<Option<Owned>>,
}

impl GpuBackend {
    pub fn attach(
        driver: &'static dyn Driver,
        version: Option<Version>,
        ordinal: c_int,
        gpu: &Gpu,
    ) -> Result<Self> {
        let context = Context::attach(driver, ordinal)?;
        Ok(Self {
            sharing: GpuSharing::of(&context),
            context,
            records: Records::default(),
            shared_bytes: gpu.shared_bytes,
            graphs: driver.graphs(version),
            errands: Mutex::default(),
        })
    }

    pub fn new_stream(&self) -> Result<Owned> {
        // SAFETY: the call writes one handle.
        self.context.own(Api::destroy_stream, |api, stream| unsafe {
            api.create_stream(stream, NON_BLOCKING)
        })
    }

    /// Pinned memory that is full of zeros.
    pub fn pinned_zeros(&self, bytes: usize) -> Result<Owned> {
        let flags = self.context.driver.pinning_flags();
        // SAFETY: the call writes one address, that of as many bytes as are then written.
        unsafe {
            let create = |api: &Api, address| api.allocate_pinned(address, bytes, flags);
            let memory = self.context.own(Api::free_pinned, create)?;
            pointer::<u8>(memory.handle).write_bytes(0, bytes);
            Ok(memory)
        }
    }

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

impl Backend for GpuBackend {
    fn allocate(&self, place: Place, bytes: usize) -> Result<Option<Address>> {
        let flags = self.context.driver.pinning_flags();
        // SAFETY: either call writes one address.
        let outcome = self.context.get(|api, address| unsafe {
            match place {
                Place::Device => api.allocate(address, bytes),
                Place::Pinned => api.allocate_pinned(address, bytes, flags),
            }
        });
        match outcome {
            Err(Error::Driver {
                code: OUT_OF_MEMORY,
                ..
            }) => Ok(None),
            other => other.map(Some),
        }
    }

    unsafe fn free(&self, place: Place, address: Address) {
        // SAFETY: the memory came from the matching call, and no work uses it any more.
        self.context.release(|api| unsafe {
            match place {
                Place::Device => api.free(address),
                Place::Pinned => api.free_pinned(address),
            }
        });
    }

    fn free_bytes(&self) -> Result<usize> {
        let mut total_bytes = 0;
        // SAFETY: the call writes two sizes.
        self.context
            .get(|api, free_bytes| unsafe { api.memory(free_bytes, &mut total_bytes) })
    }

    fn load(self: Arc<Self>, bytes: &[u8], object: CodeObject) -> Result<Arc<dyn Code>> {
        Ok(Arc::new(Module::load(self, bytes, object)?))
    }

    fn new_queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(GpuQueue::new(self)?))
    }

    unsafe fn borrow_queue(self: Arc<Self>, raw: *mut c_void) -> Box<dyn Queue> {
        // SAFETY: `raw` is a stream of this GPU, and lives as long as the queue is given work.
        Box::new(unsafe { GpuQueue::borrowing(self, raw.expose_provenance()) })
    }

    fn capture(
        self: Arc<Self>,
        work: &mut dyn FnMut(&dyn Queue) -> Result<()>,
    ) -> Result<Option<Captured>> {
        let Some(api) = self.graphs else {
            return Ok(None);
        };
        Ok(Some(Box::new(graph::capture(self, api, work)?)))
    }

    fn is_sibling(&self, other: &dyn Backend) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| other.context.driver.vendor() == self.context.driver.vendor())
    }

    fn sharing(&self) -> Option<&dyn Sharing> {
        self.sharing.as_ref().map(|sharing| sharing as &dyn Sharing)
    }

    fn make_current(&self) -> Result<()> {
        self.context.make_current()
    }

    fn raw(&self) -> RawDevice {
        self.context
            .driver
            .raw(self.context.ordinal, self.context.handle)
    }
}
