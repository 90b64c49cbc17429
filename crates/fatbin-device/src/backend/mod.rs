//! The few operations that differ between AMD, NVIDIA and the CPU.
//!
//! Nothing here may depend on the processor at compile time: this crate is built once per vendor.

#[cfg(target_arch = "amdgpu")]
#[path = "amd.rs"]
mod vendor;
#[cfg(target_arch = "nvptx64")]
#[path = "nvidia.rs"]
mod vendor;

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[path = "gpu.rs"]
mod this;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[path = "cpu.rs"]
mod this;

pub use this::*;
