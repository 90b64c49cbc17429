//! The processors that this release knows. Intel's need no table, since one target serves them all.

mod amd;
mod nvidia;

pub use amd::{AMD, AmdProcessor, Features, Kind, name_of_kfd_version};
pub(crate) use nvidia::cuda_for;
pub use nvidia::{NVIDIA, NvidiaProcessor};
