//! The few operations that differ between a GPU and the CPU.

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[path = "gpu/mod.rs"]
mod this;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[path = "cpu/mod.rs"]
mod this;

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use this::Checker;
pub(crate) use this::*;

pub(crate) const IS_GPU: bool = cfg!(any(target_arch = "amdgpu", target_arch = "nvptx64"));
