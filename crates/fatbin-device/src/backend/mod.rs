//! The few operations that differ between a GPU and the CPU.

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[path = "gpu/mod.rs"]
mod this;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[path = "cpu/mod.rs"]
mod this;

pub use this::*;
