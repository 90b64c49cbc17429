//! Makes each thread of a launch, and runs the kernel's body in it.

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[path = "gpu.rs"]
mod this;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[path = "cpu/mod.rs"]
mod this;

pub use this::*;
