//! AMD GPUs, through [HIP](https://rocm.docs.amd.com/projects/HIP/en/latest/) 5, 6 or 7.

mod driver;
mod library;
pub mod overrides;
mod properties;

pub use library::installation;
