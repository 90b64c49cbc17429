//! What changes HIP's view of the GPUs, on any system.
//!
//! See <https://rocm.docs.amd.com/en/latest/conceptual/gpu-isolation.html> for the filters.

use std::env;

use fatbin_format::TargetId;

/// It makes HIP report another processor than the one that is there.
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// A GPU as the operating system sees it.
pub struct Hardware {
    pub target: TargetId,
    pub has_ecc: bool,
    /// The domain, the bus and the device.
    pub pci: [u32; 3],
}

/// The name and the value of [`OVERRIDE`], and of its forms for one node, such as `HSA_OVERRIDE_GFX_VERSION_1`.
pub fn overrides() -> impl Iterator<Item = (String, String)> {
    let variables = env::vars_os().map(|(name, value)| {
        let name = name.to_string_lossy().into_owned();
        let value = value.to_string_lossy().into_owned();
        (name, value)
    });
    variables.filter(|(name, _)| name.starts_with(OVERRIDE))
}

/// The variable by which HIP hides GPUs. It obeys CUDA's only if its own is unset.
pub fn filter() -> &'static str {
    match env::var_os("HIP_VISIBLE_DEVICES") {
        Some(_) => "HIP_VISIBLE_DEVICES",
        None => "CUDA_VISIBLE_DEVICES",
    }
}
