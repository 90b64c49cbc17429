//! AMD GPUs, through HIP 5, 6 or 7.

mod driver;
mod library;
pub mod overrides;
mod properties;

pub use library::installation;
