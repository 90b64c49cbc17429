//! A GPU behind HIP or CUDA. The two drivers differ so little that `hip` and `cuda` hold only the differences.
//!
//! From the bottom up: raw calls (`api`), checked calls ([`Driver::check`]), a share of a GPU (`context`), and what
//! the traits of [`crate::backend`] ask for.

mod advice;
mod api;
mod backend;
mod context;
mod event;
mod graph;
mod module;
mod queue;
mod sharing;
mod start;
mod state;
mod table;

use std::ffi::{c_int, c_void};

pub use api::{Api, GraphApi, SharingApi};
use fatbin_format::{Vendor, Version};
pub use sharing::SharingNumbers;
pub use start::start;
use state::GpuBackend;
pub(crate) use table::function_table;
#[cfg(test)]
pub use table::reference;
pub use table::{Handle, Status};

use crate::backend::Address;
use crate::discovery::{self, Gpu};
use crate::{Error, RawDevice, Result};

// Both vendors use these numbers.
const INVALID_VALUE: c_int = 1;
pub const OUT_OF_MEMORY: c_int = 2;
pub const NO_DEVICE: c_int = 100;
const NOT_READY: c_int = 600;
const PEER_IS_ENABLED_ALREADY: c_int = 704;

fn has_code<T>(outcome: &Result<T>, wanted: c_int) -> bool {
    matches!(outcome, Err(Error::Driver { code, .. }) if *code == wanted)
}

/// What differs between the vendors' drivers.
pub trait Driver: Send + Sync {
    fn api(&self) -> &Api;

    /// `None` if this release has no graphs that we can use.
    fn graphs(&self, version: Option<Version>) -> Option<&GraphApi>;

    /// `None` if this release lacks one of those functions.
    fn sharing(&self) -> Option<(&SharingApi, SharingNumbers)>;

    fn vendor(&self) -> Vendor;

    fn error_name(&self, code: c_int) -> Option<String>;

    /// What helps against an error, where that differs from the other vendor's of this number.
    fn own_advice(&self, _call: &str, _code: c_int) -> Option<&'static str> {
        None
    }

    fn decode_version(&self, number: u32) -> Version;

    /// The value that ends a launch's `extra` list.
    fn end_of_extra(&self) -> usize;

    /// Those that make pinned memory known to all GPUs, and what a kernel stores there visible to the host.
    fn pinning_flags(&self) -> u32;

    /// Keeps a failure that we deal with from reaching the next library that asks for the thread's last error.
    fn forget_last_error(&self);

    fn describe(&self, ordinal: c_int) -> Result<Gpu>;

    /// The number by which calls about a device know it.
    fn device(&self, ordinal: c_int) -> Result<c_int>;

    /// Takes a share of the device, and gives its handle.
    fn attach(&self, ordinal: c_int) -> Result<Handle>;

    /// The handle to make current again after a call to the GPU `ordinal`, or `None` if that GPU may stay so.
    fn current_before(&self, ordinal: c_int) -> Result<Option<Handle>>;

    /// # Safety
    /// The device is attached, or `current_before` has just given it.
    unsafe fn make_current(&self, device: Handle) -> Status;

    /// What the driver's compiler says of an image that it has refused with `code`.
    ///
    /// # Safety
    /// The image is whole, and the device is current.
    unsafe fn compiler_log(&self, _image: *const c_void, _code: c_int) -> Option<String> {
        None
    }

    /// Lets launches of `function` add this much shared memory, where that takes asking.
    ///
    /// # Safety
    /// `function` is of a loaded module, whose device is current.
    unsafe fn allow_shared_memory(&self, function: Handle, bytes: usize) -> Result<()>;

    /// Allocates memory of the current device in which a running kernel sees the writes of other GPUs.
    fn allocate_fine_grained(&self, address: &mut Address, bytes: usize) -> Status;

    /// Lets the current device use the memory of `peer`.
    ///
    /// # Safety
    /// `peer` is attached.
    unsafe fn enable_peer(&self, peer: Handle) -> Status;

    /// # Safety
    /// Both devices are attached, and the ranges and the stream are valid.
    unsafe fn copy_between(
        &self,
        to: (Address, Handle),
        from: (Address, Handle),
        bytes: usize,
        stream: Handle,
    ) -> Status;

    /// # Safety
    /// It matches one `attach`, and nothing made since is used again.
    unsafe fn detach(&self, ordinal: c_int, device: Handle);

    fn raw(&self, ordinal: c_int, device: Handle) -> RawDevice;

    /// Such as `hip:0`.
    fn device_id(&self, ordinal: c_int) -> String {
        discovery::device_id(self.vendor(), ordinal)
    }

    fn check(&self, Status { code, call }: Status) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        self.forget_last_error();
        Err(Error::Driver {
            call,
            code,
            name: self.error_name(code).unwrap_or("an unknown error".into()),
            advice: self.own_advice(call, code).or(advice::on(code)),
        })
    }
}
