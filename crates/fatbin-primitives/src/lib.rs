//! Reduce, scan, compaction, histogram and radix sort of whole buffers, on any device.
//!
//! ```
//! use fatbin_primitives::{Add, Scratch, inclusive_scan, reduce, sort};
//!
//! fn main() -> fatbin::Result<()> {
//!     let device = fatbin::Device::open(&fatbin::embedded!())?;
//!     let mut scratch = Scratch::new(&device);
//!     let mut numbers = device.upload(&[5, -2, 9, 1])?;
//!     let mut sums = device.zeroed(numbers.len())?;
//!
//!     sort(&mut numbers, &mut scratch)?;
//!     inclusive_scan(&numbers, &mut sums, Add, &mut scratch)?;
//!     assert_eq!(sums.to_vec()?, [-2, -1, 4, 13]);
//!     assert_eq!(reduce(&numbers, Add, &mut scratch)?, 13);
//!     Ok(())
//! }
//! ```
//!
//! The crate ships its GPU code for common types, and [`instances!`] adds others. A buffer may have any length. The
//! work goes to the device's default stream, and a function waits for it only if it returns a result.
//!
//! The functions' examples list their types, so that they also work without the default feature `common-types`.

#![no_std]
#![forbid(unsafe_code)]

mod binning;
#[cfg(feature = "common-types")]
mod common_types;
mod instances;
mod kernels;
mod key;
mod operation;
mod predicate;

pub use binning::{Binning, ByValue, Even};
pub use key::Key;
pub use operation::{Add, Max, Min, Operation};
pub use predicate::Predicate;

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
extern crate std;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod host;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use host::{
    Scratch, compact, exclusive_scan, histogram, inclusive_scan, reduce, reduce_into, sort,
    sort_pairs,
};

/// For [`instances!`]. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use fatbin_device::instances;

    pub use crate::kernels::compact::compact_tiles;
    pub use crate::kernels::histogram::count_bins;
    pub use crate::kernels::reduce::reduce_tiles;
    pub use crate::kernels::scan::scan_tiles;
    pub use crate::kernels::sort::{NoValue, count_digits, move_keys, place_groups};
}
