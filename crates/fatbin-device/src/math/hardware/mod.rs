//! A device's own approximations of functions of `f32`.

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[path = "gpu.rs"]
mod this;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[path = "cpu.rs"]
mod this;

pub use this::*;
