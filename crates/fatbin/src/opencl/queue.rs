//! An in-order queue, and its events.

use std::any::Any;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{self, null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use super::api::{self, Api, Handle};
use super::context::{Context, Owned};
use super::errors::check;
use super::kernel::CompiledKernel;
use crate::Result;
use crate::backend::{Address, Captured, Function, Queue, Route, Signal, Timing};
use crate::launch::Job;

pub struct OpenClQueue {
    handle: Handle,
    /// `None` if the queue is borrowed.
    _owner: Option<Owned>,
    context: Arc<Context>,
}

impl OpenClQueue {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        // An event can be timed only in a queue that was made for that.
        let properties = [api::QUEUE_PROPERTIES, api::QUEUE_PROFILING_ENABLE, 0];
        // SAFETY: the device is the context's, the list ends with a zero, and the handle is a new queue's.
        let owner = unsafe {
            let handle = context.api().create_queue(
                context.handle,
                context.device.handle,
                properties.as_ptr(),
            )?;
            context.own(handle, Api::release_queue)
        };
        Ok(Self {
            handle: owner.handle,
            _owner: Some(owner),
            context: context.clone(),
        })
    }

    /// # Safety
    /// `handle` is an in-order queue of this context, and lives as long as this is used.
    pub unsafe fn borrowing(context: &Arc<Context>, handle: Handle) -> Self {
        let context = context.clone();
        Self {
            handle,
            _owner: None,
            context,
        }
    }

    /// A driver may hold work back until this is called.
    fn start_work(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { self.context.api().flush(self.handle) }
    }

    /// Copies to or from any memory of the host, and waits for that.
    ///
    /// # Safety
    /// Both ranges are live, and nothing else writes them.
    pub unsafe fn copy_now(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        let memory = self.context.memory_api();
        // SAFETY: the queue is live, and both ranges are live and have no other writer until this blocking call
        // returns.
        unsafe { memory.copy(self.handle, 1, to, from, bytes, 0, null(), null_mut()) }
    }
}

impl Queue for OpenClQueue {
    unsafe fn zero(&self, range: Range<Address>) -> Result<()> {
        // A driver fills a pattern at a time, which must fit the range.
        static ZEROS: [u8; 128] = [0; 128];
        let sizes = range.start | range.len() | ZEROS.len();
        // The greatest power of two that divides all three.
        let pattern_bytes = 1 << sizes.trailing_zeros();
        let pattern = ZEROS.as_ptr();
        let memory = self.context.memory_api();
        // SAFETY: the range stays allocated, and nothing else uses it, until the fill is done. The pattern has at least
        // so many bytes.
        unsafe {
            memory.fill(
                self.handle,
                range.start,
                pattern,
                pattern_bytes,
                range.len(),
                0,
                null(),
                null_mut(),
            )?
        };
        self.start_work()
    }

    /// A device has no sibling, and the driver tells every other route from the addresses.
    unsafe fn copy(&self, _: &Route, to: Address, from: Range<Address>) -> Result<()> {
        let memory = self.context.memory_api();
        // SAFETY: the queue is live. Both ranges stay allocated, and nothing else writes them or reads `to`, until the
        // copy is done.
        unsafe {
            memory.copy(
                self.handle,
                0,
                to,
                from.start,
                from.len(),
                0,
                null(),
                null_mut(),
            )?
        };
        self.start_work()
    }

    unsafe fn launch(&self, function: Function, gate: Address, job: &mut Job) -> Result<()> {
        // SAFETY: the function is of this device's code, which the gate's record keeps. The job's buffers stay
        // allocated, with no work in conflict, until the kernel is done.
        unsafe { CompiledKernel::of(function).launch(self.handle, gate, job)? };
        self.start_work()
    }

    unsafe fn replay(&self, _: &Captured) -> Result<()> {
        unreachable!("this back end captures nothing")
    }

    fn signal(&self, _: Timing) -> Result<Arc<dyn Signal>> {
        let mut handle = 0;
        // SAFETY: the queue is live, and the call writes the handle of a new event.
        let event = unsafe {
            self.context
                .api()
                .mark(self.handle, 0, null(), &mut handle)?;
            self.context.own(handle, Api::release_event)
        };
        self.start_work()?;
        Ok(Arc::new(Event(event)))
    }

    fn wait_for(&self, signal: &dyn Signal) -> Result<bool> {
        let Some(Event(event)) = (signal as &dyn Any).downcast_ref() else {
            return Ok(false);
        };
        if !Arc::ptr_eq(&event.context, &self.context) {
            return Ok(false);
        }
        // SAFETY: both handles are live, and of one context.
        unsafe {
            self.context
                .api()
                .hold(self.handle, 1, &event.handle, null_mut())?
        };
        Ok(true)
    }

    fn drain(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { self.context.api().finish(self.handle) }
    }

    fn raw(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.handle)
    }
}

struct Event(Owned);

impl Event {
    /// In nanoseconds.
    fn time(&self) -> Result<u64> {
        let api = self.0.context.api();
        let which = api::PROFILING_COMMAND_END;
        // SAFETY: the event is live, and `number` gives the call room for what it writes.
        api::number(|room, to, len| unsafe { api.event_time(self.0.handle, which, room, to, len) })
    }
}

impl Signal for Event {
    fn is_given(&self) -> Result<bool> {
        let api = self.0.context.api();
        let which = api::EVENT_COMMAND_EXECUTION_STATUS;
        // SAFETY: the event is live, and `number` gives the call room for what it writes.
        let status = api::number(|room, to, len| unsafe {
            api.event_info(self.0.handle, which, room, to, len)
        })?;
        // It counts down to zero as the work goes on, and is an error's code if that has failed.
        let status = status as i32;
        check("the queued work", status.min(0))?;
        Ok(status == 0)
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { self.0.context.api().wait_for_events(1, &self.0.handle) }
    }

    fn since(&self, earlier: &dyn Signal) -> Result<Duration> {
        let earlier = (earlier as &dyn Any).downcast_ref::<Self>();
        let start = earlier.expect("an event of the same device").time()?;
        Ok(Duration::from_nanos(self.time()?.saturating_sub(start)))
    }
}
