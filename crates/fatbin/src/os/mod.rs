//! All that differs by operating system: where drivers are, how they are loaded, and why they may show no GPU.
//!
//! `linux/` and `windows/` have the same items, and a build has one of them.

#![cfg_attr(
    feature = "link-hip",
    allow(unused, reason = "HIP is not searched for then")
)]

mod file_name;
#[cfg(not(windows))]
mod linux;
pub mod rocm;
#[cfg_attr(target_os = "linux", path = "linux/shared_file.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_shared_file.rs")]
mod shared_file;
pub mod variables;
#[cfg(windows)]
mod windows;

pub use file_name::FileName;
#[cfg(not(windows))]
pub use linux::*;
pub use shared_file::SharedFile;
#[cfg(windows)]
pub use windows::*;
