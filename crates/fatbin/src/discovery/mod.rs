//! What a machine has of each vendor: a library, and the GPUs that it lists.

mod installation;

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use fatbin_format::{TargetId, Vendor, Version};
pub use installation::{Attempt, Installation};

use crate::Result;
use crate::backend::Backend;

/// Finds a function by its name.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<*const c_void>;

/// A library that has been started.
pub trait Opener: Send + Sync {
    /// `gpu` is what it has listed under `ordinal`.
    fn open(
        &'static self,
        version: Option<Version>,
        ordinal: c_int,
        gpu: &Gpu,
    ) -> Result<Arc<dyn Backend>>;
}

/// A GPU as its driver lists it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub name: String,
    /// As the driver gave it.
    pub architecture: String,
    /// `None` if the architecture makes no sense.
    pub target: Option<TargetId>,
    pub kind: Kind,
    pub memory_bytes: usize,
    /// The most shared memory that a block may have.
    pub shared_bytes: usize,
    /// The most threads that a block may have.
    pub block_threads: usize,
    pub compute_units: usize,
    pub threads_per_unit: usize,
    /// The PCI domain, bus and device.
    pub pci: Option<[u32; 3]>,
}

/// From the most wanted to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Discrete,
    Integrated,
    /// The CPU, behind a driver that runs a GPU's code on it.
    Cpu,
}

impl Kind {
    pub fn of_gpu(is_integrated: bool) -> Self {
        if is_integrated {
            Self::Integrated
        } else {
            Self::Discrete
        }
    }
}

/// Such as `hip:0`.
pub fn device_id(vendor: Vendor, ordinal: c_int) -> String {
    format!("{}:{ordinal}", backend_name(vendor))
}

/// The prefix of a device's ID.
pub fn backend_name(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Amd => "hip",
        Vendor::Nvidia => "cuda",
        Vendor::Intel => "opencl",
    }
}

/// The text of a fixed-size C string, safe to print even if the driver left junk or no terminator.
pub fn text_of(field: &[u8]) -> String {
    let text = field.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).replace(char::is_control, "?")
}
