//! Runs Rust kernels on whichever GPU a machine has, AMD's, NVIDIA's or Intel's, or on its CPU where there is none.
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
//! | To | Use |
//! |---|---|
//! | choose where kernels run | [`Device`], [`DeviceSpec`]; a [`Report`] says why |
//! | hold data there | [`Buffer`], a [`View`] or a [`ViewMut`] of a part; [`Total`] for a sum |
//! | start a kernel | [`Device::launch`], with a number of threads or a [`Launch`] |
//! | overlap copies and kernels | [`Stream`], [`Pinned`], [`Event`], [`Download`] |
//! | repeat a sequence of launches | [`Graph`] |
//! | reach other GPUs and processes | [`PeerView`], [`IpcBuffer`] |
//!
//! # Who checks what
//! The compiler checks a launch's arguments, and borrows its buffers as for any call. From those borrows fatbin
//! orders the work of different streams, so safe code cannot race. Sizes, limits and devices are checked at each call.
//!
//! Drivers are loaded at run time, so the program starts anywhere. Code objects are trusted as a shared
//! library is: their structure is checked, their instructions are not.
//!
//! # Errors
//! Each function lists its own. On a GPU, any that returns a [`Result`] can also give [`Error::Driver`], as after the
//! device is lost. A GPU reports a kernel's panic later than the launch: [`Stream`] says when.

#![warn(clippy::missing_errors_doc)]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!(
    "fatbin needs a 64-bit little-endian host, so that data has the same layout as on a GPU"
);

mod backend;
mod choose;
mod cuda;
mod device;
mod discovery;
mod driver;
mod error;
mod gpu;
mod graph;
mod hip;
mod host;
mod ipc;
mod kernels;
mod launch;
mod launching;
mod memory;
mod messages;
mod occupancy;
mod opencl;
mod order;
mod os;
mod raw_device;
mod search;
mod stream;
mod total;
mod transfer;
mod untyped;
mod withheld;

pub use choose::{DeviceSpec, Report, WaveSize};
pub use device::{Device, Limits, Memory};
pub use error::{Error, Result};
pub use fatbin_device::{Call, Plain};
pub use fatbin_macros::embedded;
pub use graph::{Graph, Loan, Replay};
pub use ipc::{Home, IpcBuffer, IpcHandle};
pub use kernels::{Kernels, Target};
pub use launch::Launch;
pub use memory::{
    Buffer, Destination, Download, OnDevice, OnHost, PeerView, Pinned, Source, View, ViewMut,
};
pub use occupancy::Occupancy;
pub use raw_device::RawDevice;
pub use stream::{Event, Stream};
pub use total::Total;

/// Links a library's GPU code into every program that uses the library. It stands once, among the crate's items.
///
/// A device that anyone has opened can then launch the library's kernels, and loads their code at the first of them.
/// A library that opens devices with [`embedded!`] does not need this. Either way its `build.rs` must call
/// `cargo_fatbin::Builder::build_script`.
///
/// ```
/// fatbin::ship_kernels!();
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! ship_kernels {
    () => {
        const _: fn() -> $crate::Kernels = || $crate::embedded!();
    };
}

/// For `embedded!`, the builder and `fatbin-mpi`. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::choose::{Candidate, DriverReport, candidates, every_candidate};
    pub use crate::host::panic_message;
    pub use crate::kernels::Library;
    pub use crate::search::announce_libraries;
    pub use crate::withheld::free_unused as free_unused_exports;

    pub const fn embedded(package: &'static str, bundle: &'static [u8]) -> crate::Kernels {
        crate::Kernels::embedded_by(package, bundle)
    }
}

/// Locks `mutex` even if a thread panicked with it: no update here can be left half done.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
