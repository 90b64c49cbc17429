//! Runs Rust kernels on whichever GPU a machine has, AMD or NVIDIA, or on its CPU where there is neither.
//!
//! ```
//! use fatbin_device::{Output, Thread, kernel};
//!
//! // In a real program this is in the kernel crate.
//! #[kernel]
//! pub fn double(thread: Thread, input: &[u32], mut output: Output<u32>) {
//!     output.set(2 * input[thread.index()]);
//! }
//!
//! fn main() -> fatbin::Result<()> {
//!     let device = fatbin::Device::open(&fatbin::embedded!())?;
//!     let input = device.upload(&[1, 2, 3])?;
//!     let mut output = device.zeroed(3)?;
//!     device.launch(3, double(&input, &mut output))?;
//!     assert_eq!(output.to_vec()?, [2, 4, 6]);
//!     Ok(())
//! }
//! ```
//!
//! Drivers are loaded at run time, so the program starts anywhere. Code objects are trusted as a shared
//! library is: their structure is checked, their instructions are not.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!(
    "fatbin needs a 64-bit little-endian host, so that data has the same layout as on a GPU"
);

mod backend;
mod buffer;
mod choose;
mod cuda;
mod device;
mod driver;
mod error;
mod hip;
mod host;
mod kernels;
mod launch;
mod stream;
mod system;
mod total;

pub use buffer::Buffer;
pub use choose::{DeviceSpec, Report};
pub use device::{Device, RawDevice};
pub use error::{Error, Result};
pub use fatbin_device::{Call, Plain};
pub use fatbin_macros::embedded;
pub use kernels::{Kernels, Target};
pub use launch::Launch;
pub use stream::{Event, Stream};
pub use total::Total;

/// For `embedded!` and for the builder. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::choose::{Candidate, DriverReport, candidates};

    pub const fn embedded(bundle: &'static [u8]) -> crate::Kernels {
        crate::Kernels::from_static(bundle)
    }
}

/// Locks `mutex` even if a thread panicked with it: no update here can be left half done.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
