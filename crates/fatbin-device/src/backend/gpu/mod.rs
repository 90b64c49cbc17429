//! A thread on a GPU. Nothing here may depend on the processor: rustc runs once per vendor.
//!
//! The *stage* is `fatbin-codegen`, which makes each target's code of what rustc leaves.

mod block;
mod primitives;
pub(crate) mod racy;
mod routines;
mod sums;

use core::fmt::Debug;
use core::panic::{Location, PanicInfo};

pub(crate) use block::Block;
pub(crate) use primitives::{block_id, is_first_of, position, thread_id, update_f32, update_f64};
pub(crate) use sums::{ballot, wave_sum};

/// The stage takes a panic's message before it gets here. To touch it would pull `core::fmt` into every kernel.
#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    primitives::panic_at(info.location().unwrap_or(Location::caller()))
}

/// The stage knows this message, and so can tell whether it reads those of this Rust rightly.
#[unsafe(no_mangle)]
fn fatbin_sample_panic(first: usize, second: usize) -> ! {
    let second: &dyn Debug = &second;
    let text = " sample";
    panic!("a {1:*^+9.3x?}{0:<#0}{text}", first, second)
}
