//! A GPU behind HIP or CUDA. The two drivers differ so little that `hip` and `cuda` hold only the differences.
//!
//! From the bottom up: raw calls (`api`), checked calls ([`Driver::check`]), and owners (`context`,
//! `module`, `queue`, `event`).

mod api;
mod context;
mod event;
mod module;
mod panics;
mod queue;
mod search;
mod staging;
mod table;

use std::ffi::c_int;

pub use api::Api;
pub use context::Context;
use fatbin_format::{TargetId, Vendor, Version};
pub use module::Module;
pub use search::{Attempt, Installation, Search};
pub(crate) use table::function_table;
#[cfg(test)]
pub use table::reference;
pub use table::{Handle, Lookup, Status};

use crate::backend::Address;
use crate::{Error, RawDevice, Result};

// Both vendors use these numbers.
pub const OUT_OF_MEMORY: c_int = 2;
pub const NO_DEVICE: c_int = 100;

/// What differs between the vendors' drivers.
pub trait Driver: Send + Sync {
    fn api(&self) -> &Api;

    fn vendor(&self) -> Vendor;

    fn error_name(&self, code: c_int) -> Option<String>;

    fn decode_version(&self, number: u32) -> Version;

    /// The value that ends a launch's `extra` list.
    fn end_of_extra(&self) -> usize;

    fn describe(&self, ordinal: c_int) -> Result<Gpu>;

    /// Takes a share of the device, and gives what the next three take.
    fn attach(&self, ordinal: c_int) -> Result<Handle>;

    /// # Safety
    /// The device is attached.
    unsafe fn make_current(&self, device: Handle) -> Status;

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
    unsafe fn detach(&self, ordinal: c_int);

    fn raw(&self, ordinal: c_int, device: Handle) -> RawDevice;

    /// Such as `hip:0`.
    fn device_id(&self, ordinal: c_int) -> String {
        format!("{}:{ordinal}", backend_name(self.vendor()))
    }

    fn check(&self, Status { code, call }: Status) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let advice = match code {
            OUT_OF_MEMORY => Some("free some memory, or use another device"),
            701 => {
                Some("the kernel needs too many registers for this block size; use smaller blocks")
            }
            702 => Some("the display's watchdog stopped the kernel; launch less work at a time"),
            700 | 709 | 714..=719 | 999 => {
                Some("the device has faulted or is lost; start again, or use another device")
            }
            _ => None,
        };
        Err(Error::Driver {
            call,
            code,
            name: self.error_name(code).unwrap_or("an unknown error".into()),
            advice,
        })
    }
}

/// A GPU as its driver lists it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub name: String,
    /// As the driver gave it.
    pub architecture: String,
    /// `None` if the architecture makes no sense.
    pub target: Option<TargetId>,
    pub is_integrated: bool,
    pub memory_bytes: usize,
    /// The PCI domain, bus and device.
    pub pci: Option<[u32; 3]>,
}

/// The prefix of a device's ID.
pub fn backend_name(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Amd => "hip",
        Vendor::Nvidia => "cuda",
    }
}

/// The text of a fixed-size C string, safe to print even if the driver left junk or no terminator.
pub fn text_of(field: &[u8]) -> String {
    let text = field.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).replace(char::is_control, "?")
}
