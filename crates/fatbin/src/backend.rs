//! What a device must do. Arguments are checked once, above these traits.

use std::alloc::Layout;
use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use fatbin_device::__private::Packed;

use crate::launch::Plan;
use crate::{RawDevice, Result};

/// Device memory goes by its address, as a number: the host must not read it.
pub type Address = usize;

/// What new memory holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Zeros,
    Unset,
}

pub trait Backend: Send + Sync {
    /// Memory that is ready for the next work on `queue`. The size is not zero.
    fn allocate(&self, layout: Layout, contents: Contents, queue: &dyn Queue) -> Result<Address>;

    /// # Safety
    /// `address` came from `allocate` with this layout, and no work uses it any more.
    unsafe fn free(&self, address: Address, layout: Layout);

    fn new_queue(self: Arc<Self>) -> Result<Arc<dyn Queue>>;

    fn raw(&self) -> RawDevice;
}

/// Work that runs in order. Host memory is free again as soon as a call returns.
///
/// # Safety
/// For each `unsafe` method: the ranges are in live allocations, which no other queue is writing, or
/// reading if this writes them, and which stay so until this queue has drained.
pub trait Queue: Send + Sync + Any {
    unsafe fn zero(&self, address: Address, bytes: usize) -> Result<()>;

    unsafe fn write(&self, to: Address, from: *const u8, bytes: usize) -> Result<()>;

    /// Waits for earlier work first.
    unsafe fn read(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()>;

    /// Copies from the device of `source` without the host's help, or returns `false` if it cannot.
    unsafe fn copy(
        &self,
        to: Address,
        source: &dyn Queue,
        from: Address,
        bytes: usize,
    ) -> Result<bool>;

    unsafe fn launch(&self, plan: &Plan, call: &mut Packed) -> Result<()>;

    /// Waits for all work, and reports a kernel's panic.
    fn wait(&self) -> Result<()>;

    /// Waits for all work, and leaves a kernel's panic for `wait`.
    fn drain(&self) -> Result<()>;

    fn record(&self) -> Result<Box<dyn Moment>>;

    fn raw(&self) -> *mut c_void;
}

/// The point at which a queue got to some place in its work.
pub trait Moment: Send + Sync + Any {
    /// Waits for both. `earlier` is of the same device.
    fn since(&self, earlier: &dyn Moment) -> Result<Duration>;
}
