//! An open device, and the handles and the memory that keep it open.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;

use fatbin_format::Vendor;

use super::api::{self, Api, Handle, MemoryApi};
use super::device::Device;
use super::errors::{OUT_OF_MEMORY, is_among};
use crate::backend::{Address, Place};
use crate::discovery::device_id;
use crate::{Error, Result};

/// What [`Backend::allocate`](crate::backend::Backend::allocate) promises.
const ALIGNMENT: usize = 256;

pub struct Context {
    pub device: &'static Device,
    pub handle: Handle,
    /// Such as `opencl:0`.
    pub id: String,
}

impl Context {
    pub fn open(device: &'static Device, ordinal: c_int) -> Result<Arc<Self>> {
        let properties = [api::CONTEXT_PLATFORM, device.platform.handle, 0];
        // SAFETY: the device is of that platform, and the list ends with a zero.
        let handle = unsafe {
            device
                .api
                .create_context(properties.as_ptr(), 1, &device.handle, 0, 0)?
        };
        let id = device_id(Vendor::Intel, ordinal);
        Ok(Arc::new(Self { device, handle, id }))
    }

    pub fn api(&self) -> &'static Api {
        self.device.api
    }

    pub fn memory_api(&self) -> &'static MemoryApi {
        &self.device.platform.memory
    }

    /// # Safety
    /// `release` is the function for that kind of handle, and nothing else releases it.
    pub unsafe fn own(self: &Arc<Self>, handle: Handle, release: Release) -> Owned {
        let context = self.clone();
        Owned {
            handle,
            release,
            context,
        }
    }

    /// `None` if there is no room.
    pub fn allocate(self: &Arc<Self>, place: Place, bytes: usize) -> Result<Option<Memory>> {
        if bytes > self.device.gpu.memory_bytes {
            return Ok(None);
        }
        // OpenCL aligns to 128 bytes at most, so there is room to move up.
        let padded = bytes + ALIGNMENT;
        let limit = self.device.max_buffer_bytes;
        if padded > limit {
            return Err(Error::InvalidArgument(format!(
                "a buffer on {} may have {} bytes, not {bytes}: split the data among several",
                self.id,
                limit.saturating_sub(ALIGNMENT) / ALIGNMENT * ALIGNMENT
            )));
        }
        // SAFETY: the device is the context's.
        let allocated = unsafe {
            match place {
                Place::Device => {
                    self.memory_api()
                        .allocate(self.handle, self.device.handle, 0, padded, 0)
                }
                Place::Pinned => self.memory_api().allocate_pinned(self.handle, 0, padded, 0),
            }
        };
        match allocated {
            Ok(0) => Ok(None),
            Err(error) if is_among(&error, &OUT_OF_MEMORY) => Ok(None),
            Err(error) => Err(error),
            Ok(start) => Ok(Some(Memory {
                start,
                context: self.clone(),
            })),
        }
    }

    /// For fatbin's own needs, where no room is an error.
    pub fn allocate_or_fail(self: &Arc<Self>, place: Place, bytes: usize) -> Result<Memory> {
        self.allocate(place, bytes)?
            .ok_or_else(|| Error::OutOfMemory {
                device: self.id.clone(),
                bytes,
                free_bytes: None,
                total_bytes: None,
            })
    }

    pub fn pinned_zeros(self: &Arc<Self>, bytes: usize) -> Result<Memory> {
        let memory = self.allocate_or_fail(Place::Pinned, bytes)?;
        // SAFETY: the memory is the host's, and has so many bytes.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(memory.address()).write_bytes(0, bytes) };
        Ok(memory)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: all that was made in it has kept it until now. Nobody is left to tell of an error.
        let _ = unsafe { self.api().release_context(self.handle) };
    }
}

type Release = unsafe fn(&Api, Handle) -> Result<()>;

/// A handle that is released when it is dropped. The driver keeps the thing itself while queued work uses it.
pub struct Owned {
    pub handle: Handle,
    release: Release,
    pub context: Arc<Context>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `own` was given the function for this handle.
        let _ = unsafe { (self.release)(self.context.api(), self.handle) };
    }
}

/// It is freed when it is dropped, which waits for the work that uses it.
pub struct Memory {
    start: Address,
    context: Arc<Context>,
}

impl Memory {
    pub fn address(&self) -> Address {
        self.start.next_multiple_of(ALIGNMENT)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the driver gave this address in this context.
        let _ = unsafe {
            self.context
                .memory_api()
                .free(self.context.handle, self.start)
        };
    }
}
