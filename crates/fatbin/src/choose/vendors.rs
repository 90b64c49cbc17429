//! Leads from a [`Vendor`] to its back end's folder, and to its part of [`os`].
//!
//! A new vendor needs those two, an arm in each `match` here, a prefix in [`crate::discovery`], and a variant of
//! [`DeviceSpec`](super::DeviceSpec) and of [`RawDevice`](crate::RawDevice).

use fatbin_format::{TargetId, Vendor};

use crate::discovery::{Gpu, Installation};
use crate::{cuda, hip, opencl, os};

/// The first call for a vendor loads its library.
pub fn installation(vendor: Vendor) -> &'static Installation {
    match vendor {
        Vendor::Amd => hip::installation(),
        Vendor::Nvidia => cuda::installation(),
        Vendor::Intel => opencl::installation(),
    }
}

/// What may keep its driver from showing a GPU.
pub fn hints(vendor: Vendor, installation: &Installation) -> Vec<String> {
    match vendor {
        Vendor::Amd => os::amd::hints(installation),
        Vendor::Nvidia => os::nvidia::hints(installation),
        Vendor::Intel => {
            let mut hints = installation.passed_over.clone();
            hints.append(&mut os::intel::hints(installation));
            hints
        }
    }
}

/// What a report calls one of those that its driver lists.
pub fn device_noun(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Amd | Vendor::Nvidia => "GPU",
        Vendor::Intel => "usable device",
    }
}

/// Why `gpu` must not be used, though its driver lists it.
pub fn objection(vendor: Vendor, gpu: &Gpu) -> Option<String> {
    match vendor {
        Vendor::Amd => hip::overrides::contradiction(gpu),
        Vendor::Nvidia | Vendor::Intel => None,
    }
}

/// What `gpu` may really be, where its driver can be made to report another processor.
pub fn posing_hardware(vendor: Vendor, gpu: &Gpu) -> Vec<TargetId> {
    match vendor {
        Vendor::Amd => hip::overrides::posing_hardware(gpu),
        Vendor::Nvidia | Vendor::Intel => Vec::new(),
    }
}
