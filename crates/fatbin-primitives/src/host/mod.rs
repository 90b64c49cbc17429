//! The host's side: each function checks its arguments, finds its scratch, and launches.
//!
//! `kernels::tile` says what a *tile* is.

mod compact;
mod errors;
mod histogram;
mod reduce;
mod scan;
mod scratch;
mod sort;

pub use compact::compact;
pub use histogram::histogram;
pub use reduce::{reduce, reduce_into};
pub use scan::{exclusive_scan, inclusive_scan};
pub use scratch::Scratch;
pub use sort::{sort, sort_pairs};
