//! One GPU of HIP's or CUDA's, as the rest of the run time sees it.

use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use fatbin_format::code_object::Image;

use super::graph::GpuGraph;
use super::module::Module;
use super::queue::GpuQueue;
use super::{GpuBackend, OUT_OF_MEMORY, has_code};
use crate::backend::{Address, Backend, Captured, Code, Place, Queue, Sharing};
use crate::{RawDevice, Result};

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
        if has_code(&outcome, OUT_OF_MEMORY) {
            return Ok(None);
        }
        outcome.map(Some)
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

    fn load(self: Arc<Self>, image: Image) -> Result<Arc<dyn Code>> {
        Ok(Arc::new(Module::load(self, image)?))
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
        let context = self.context.clone();
        let queue = GpuQueue::new(self)?;
        // SAFETY: the stream is new, and outlives the call.
        let graph = unsafe { GpuGraph::capture(&context, api, queue.stream, || work(&queue))? };
        Ok(Some(Box::new(graph)))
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
