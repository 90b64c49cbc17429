//! A GPU stream and its events.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fatbin_device::__private::Packed;

use super::context::Owned;
use super::staging::Staging;
use super::{Api, Context, Module, Status};
use crate::backend::{Address, Moment, Queue};
use crate::launch::Plan;
use crate::{Result, lock};

/// The stream does not wait for the null stream, which other libraries may use.
const NON_BLOCKING: u32 = 1;

pub struct GpuQueue {
    staging: Mutex<Staging>,
    /// Locked after the module's state, if both are.
    launches: Mutex<Launches>,
    stream: Owned,
    module: Arc<Module>,
}

#[derive(Default)]
struct Launches {
    started: u64,
    /// How many of them are known not to have panicked, or have had that reported.
    checked: u64,
    /// How many panics the module had seen when the oldest unchecked launch began.
    panics_before: u64,
}

impl GpuQueue {
    pub fn new(module: Arc<Module>) -> Result<Self> {
        // SAFETY: the call writes one handle.
        let stream = module
            .context()
            .own(Api::destroy_stream, |api, stream| unsafe { api.create_stream(stream, NON_BLOCKING) })?;
        lock(&module.state).streams.push(stream.handle);
        Ok(Self { staging: Mutex::default(), launches: Mutex::default(), stream, module })
    }

    /// Drivers differ on whether an empty copy is an error.
    fn unless_empty(&self, bytes: usize, call: impl FnOnce(&Api) -> Status) -> Result<()> {
        if bytes == 0 { Ok(()) } else { self.stream.context.call(call) }
    }
}

impl Drop for GpuQueue {
    fn drop(&mut self) {
        // Also clears a panic that nobody waited for, which another stream would be blamed for.
        let _ = self.wait();
        lock(&self.module.state).streams.retain(|&stream| stream != self.stream.handle);
    }
}

impl Queue for GpuQueue {
    unsafe fn zero(&self, address: Address, bytes: usize) -> Result<()> {
        // HIP fills with a kernel of its own, which AMD's emulator cannot run on gfx942. Small buffers do without.
        static ZEROS: [u8; 64 << 10] = [0; _];
        // SAFETY: the caller's promise.
        unsafe {
            match ZEROS.get(..bytes) {
                Some(zeros) => self.write(address, zeros.as_ptr(), bytes),
                None => self.stream.context.call(|api| api.fill(address, 0, bytes, self.stream.handle)),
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

    unsafe fn copy(&self, to: Address, source: &dyn Queue, from: Address, bytes: usize) -> Result<bool> {
        let (here, stream) = (&self.stream.context, self.stream.handle);
        let there = (source as &dyn Any).downcast_ref::<Self>().map(|source| &source.stream.context);
        let Some(there) = there.filter(|there| there.driver.vendor() == here.driver.vendor()) else { return Ok(false) };
        // SAFETY: the caller's promise; both devices are attached while their queues live.
        let copy = |api: &Api| unsafe {
            if here.ordinal == there.ordinal {
                api.copy(to, from, bytes, stream)
            } else {
                here.driver.copy_between((to, here.handle), (from, there.handle), bytes, stream)
            }
        };
        self.unless_empty(bytes, copy).map(|()| true)
    }

    unsafe fn launch(&self, plan: &Plan, call: &mut Packed) -> Result<()> {
        const BUFFER_POINTER: usize = 1;
        const BUFFER_SIZE: usize = 2;
        let context = &self.stream.context;
        let mut state = lock(&self.module.state);
        let function = self.module.function(&mut state, call.kernel)?;
        let mut launches = lock(&self.launches);
        if launches.checked == launches.started {
            launches.panics_before = state.panics;
        }
        launches.started += 1;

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
            let (shared_bytes, stream) = (function.shared_bytes, self.stream.handle);
            // SAFETY: the caller's promise; `function` has the signature that these words were packed for.
            context.call(|api| unsafe {
                api.launch(
                    function.handle,
                    x,
                    y,
                    z,
                    size_x,
                    size_y,
                    size_z,
                    shared_bytes,
                    stream,
                    ptr::null_mut(),
                    extra.as_mut_ptr(),
                )
            })
        })
    }

    fn wait(&self) -> Result<()> {
        let started = lock(&self.launches).started;
        self.drain()?;
        let mut state = lock(&self.module.state);
        let mut launches = lock(&self.launches);
        if launches.checked >= started {
            return Ok(());
        }
        self.module.collect_panic(&mut state, self)?;
        launches.checked = started;
        // One record serves all streams, so a panic fails every stream that had launches out.
        let panics_before = std::mem::replace(&mut launches.panics_before, state.panics);
        state.last_panic.clone().filter(|_| state.panics > panics_before).map_or(Ok(()), Err)
    }

    fn drain(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.stream.context.call(|api| unsafe { api.wait_for_stream(self.stream.handle) })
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

pub struct GpuEvent(Owned);

impl GpuEvent {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the call writes one handle.
        context.own(Api::destroy_event, |api, event| unsafe { api.create_event(event, 0) }).map(Self)
    }

    pub fn record(&self, stream: &Owned) -> Result<()> {
        // SAFETY: both handles are live.
        self.0.context.call(|api| unsafe { api.record_event(self.0.handle, stream.handle) })
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the handle is live.
        self.0.context.call(|api| unsafe { api.wait_for_event(self.0.handle) })
    }
}

impl Moment for GpuEvent {
    fn since(&self, earlier: &dyn Moment) -> Result<Duration> {
        let earlier: &Self = (earlier as &dyn Any).downcast_ref().expect("an event of the same device");
        earlier.wait()?;
        self.wait()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are live and have happened.
        self.0.context.call(|api| unsafe { api.elapsed(&mut milliseconds, earlier.0.handle, self.0.handle) })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}
