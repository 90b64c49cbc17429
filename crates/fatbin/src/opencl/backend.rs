//! One device of OpenCL's, as the rest of the run time sees it.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use fatbin_format::code_object::Image;

use super::code::Library;
use super::queue::OpenClQueue;
use super::state::OpenClBackend;
use crate::backend::{Address, Backend, Captured, Code, Place, Queue, Sharing};
use crate::{RawDevice, Result, lock};

impl Backend for OpenClBackend {
    fn allocate(&self, place: Place, bytes: usize) -> Result<Option<Address>> {
        let bytes_on_device = if place == Place::Device { bytes } else { 0 };
        // A driver may promise more than there is, and fail only in some later launch.
        if bytes_on_device > self.free_bytes()? {
            return Ok(None);
        }
        let Some(memory) = self.context.allocate(place, bytes)? else {
            return Ok(None);
        };
        let address = memory.address();
        lock(&self.allocations).insert(memory, bytes_on_device);
        Ok(Some(address))
    }

    unsafe fn free(&self, _: Place, address: Address) {
        let memory = lock(&self.allocations).remove(address);
        // To free it may wait, so that is not done under the lock.
        drop(memory);
    }

    fn free_bytes(&self) -> Result<usize> {
        let taken = lock(&self.allocations).bytes_on_device;
        Ok(self.context.device.gpu.memory_bytes.saturating_sub(taken))
    }

    fn load(self: Arc<Self>, image: Image) -> Result<Arc<dyn Code>> {
        Ok(Arc::new(Library::load(self, image)?))
    }

    fn new_queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(OpenClQueue::new(&self.context)?))
    }

    unsafe fn borrow_queue(self: Arc<Self>, raw: *mut c_void) -> Box<dyn Queue> {
        // SAFETY: `raw` is an in-order queue of this context, and lives as long as it is given work.
        Box::new(unsafe { OpenClQueue::borrowing(&self.context, raw.expose_provenance()) })
    }

    /// OpenCL's command buffers are provisional, so a graph is replayed launch by launch.
    fn capture(
        self: Arc<Self>,
        _: &mut dyn FnMut(&dyn Queue) -> Result<()>,
    ) -> Result<Option<Captured>> {
        Ok(None)
    }

    /// Each device has a context of its own, and no other knows its memory.
    fn is_sibling(&self, other: &dyn Backend) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| ptr::eq(self, other))
    }

    /// OpenCL's unified shared memory ends at its context.
    fn sharing(&self) -> Option<&dyn Sharing> {
        None
    }

    /// OpenCL has no current device.
    fn make_current(&self) -> Result<()> {
        Ok(())
    }

    fn raw(&self) -> RawDevice {
        RawDevice::OpenCl {
            device: ptr::with_exposed_provenance_mut(self.context.device.handle),
            context: ptr::with_exposed_provenance_mut(self.context.handle),
        }
    }
}
