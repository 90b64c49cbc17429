//! A GPU stream.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};

use fatbin_device::__private::Packed;
use fatbin_format::Vendor;

use super::context::Owned;
use super::event::GpuEvent;
use super::staging::{MAX_ZEROS, Staging};
use super::{Api, Module, Status};
use crate::backend::{Address, Moment, Queue};
use crate::launch::Plan;
use crate::{Result, lock};

/// The stream does not wait for the null stream, which other libraries may use.
const NON_BLOCKING: u32 = 1;

pub struct GpuQueue {
    staging: Mutex<Staging>,
    stream: Owned,
    module: Arc<Module>,
}

impl GpuQueue {
    pub fn new(module: Arc<Module>) -> Result<Self> {
        // SAFETY: the call writes one handle.
        let stream = module
            .context()
            .own(Api::destroy_stream, |api, stream| unsafe {
                api.create_stream(stream, NON_BLOCKING)
            })?;
        lock(&module.state).panics.add_stream(stream.handle);
        Ok(Self {
            staging: Mutex::default(),
            stream,
            module,
        })
    }

    /// Drivers differ on whether an empty copy is an error.
    fn unless_empty(&self, bytes: usize, call: impl FnOnce(&Api) -> Status) -> Result<()> {
        if bytes == 0 {
            Ok(())
        } else {
            self.stream.context.call(call)
        }
    }
}

impl Drop for GpuQueue {
    fn drop(&mut self) {
        // Also clears a panic that nobody waited for, which another stream would be blamed for.
        let _ = self.wait();
        lock(&self.module.state)
            .panics
            .remove_stream(self.stream.handle);
    }
}

impl Queue for GpuQueue {
    unsafe fn zero(&self, address: Address, bytes: usize) -> Result<()> {
        let is_hip = self.stream.context.driver.vendor() == Vendor::Amd;
        // SAFETY: the caller's promise.
        unsafe {
            match bytes {
                // HIP fills with a kernel of its own, which AMD's emulator cannot run on gfx942. These do without.
                1..=MAX_ZEROS if is_hip => {
                    lock(&self.staging).upload_zeros(&self.stream, address, bytes)
                }
                _ => {
                    self.unless_empty(bytes, |api| api.fill(address, 0, bytes, self.stream.handle))
                }
            }
        }
    }

    unsafe fn write(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { lock(&self.staging).upload(&self.stream, to, from, bytes) }
    }

    unsafe fn read(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        self.wait()?;
        // SAFETY: the caller's promise; this copy is done when it returns.
        self.unless_empty(bytes, |api| unsafe { api.download(to, from, bytes) })
    }

    unsafe fn copy(
        &self,
        to: Address,
        source: &dyn Queue,
        from: Address,
        bytes: usize,
    ) -> Result<bool> {
        let (here, stream) = (&self.stream.context, self.stream.handle);
        let there = (source as &dyn Any)
            .downcast_ref::<Self>()
            .map(|source| &source.stream.context);
        let Some(there) = there.filter(|there| there.driver.vendor() == here.driver.vendor())
        else {
            return Ok(false);
        };
        // SAFETY: the caller's promise; both devices are attached while their queues live.
        let copy = |api: &Api| unsafe {
            if here.ordinal == there.ordinal {
                api.copy(to, from, bytes, stream)
            } else {
                here.driver
                    .copy_between((to, here.handle), (from, there.handle), bytes, stream)
            }
        };
        self.unless_empty(bytes, copy).map(|()| true)
    }

    unsafe fn launch(&self, plan: &Plan, call: &mut Packed) -> Result<()> {
        const BUFFER_POINTER: usize = 1;
        const BUFFER_SIZE: usize = 2;
        /// The code itself declares all the shared memory that it uses.
        const ADDED_SHARED_BYTES: u32 = 0;
        let context = &self.stream.context;
        let mut state = lock(&self.module.state);
        let function = self.module.function(&mut state, call.kernel)?;
        state.panics.note_launch(self.stream.handle);

        plan.for_each_part(|geometry, [x, y, z]| {
            let [size_x, size_y, size_z] = geometry.block_size;
            call.set_geometry(geometry);
            let mut bytes = size_of_val(call.words.as_slice());
            let mut extra: [*mut c_void; 5] = [
                ptr::without_provenance_mut(BUFFER_POINTER),
                call.words.as_mut_ptr().cast(),
                ptr::without_provenance_mut(BUFFER_SIZE),
                (&raw mut bytes).cast(),
                ptr::without_provenance_mut(context.driver.end_of_extra()),
            ];
            let stream = self.stream.handle;
            // SAFETY: the caller's promise; `function` has the signature that these words were packed for.
            context.call(|api| unsafe {
                api.launch(
                    function,
                    x,
                    y,
                    z,
                    size_x,
                    size_y,
                    size_z,
                    ADDED_SHARED_BYTES,
                    stream,
                    ptr::null_mut(),
                    extra.as_mut_ptr(),
                )
            })
        })
    }

    fn wait(&self) -> Result<()> {
        let stream = self.stream.handle;
        let started = lock(&self.module.state).panics.started(stream);
        self.drain()?;
        let mut state = lock(&self.module.state);
        if state.panics.has_checked(stream, started) {
            return Ok(());
        }
        self.module.collect_panic(&mut state, self)?;
        state.panics.check(stream, started)
    }

    fn drain(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.stream
            .context
            .call(|api| unsafe { api.wait_for_stream(self.stream.handle) })
    }

    fn record(&self) -> Result<Box<dyn Moment>> {
        let event = GpuEvent::new(&self.stream.context)?;
        event.record(&self.stream)?;
        Ok(Box::new(event))
    }

    fn raw(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.stream.handle)
    }
}
