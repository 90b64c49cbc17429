//! NVIDIA GPUs, through the CUDA driver.

mod driver;
pub mod explain;
mod library;

pub use library::installation;
