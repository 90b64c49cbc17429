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
pub(crate) use primitives::{is_first_of, position, update_f32, update_f64};
pub(crate) use sums::{ballot, wave_sum};

use crate::Thread;
use crate::entry::{Entry, Geometry, run_thread};

/// The body of every kernel.
///
/// # Safety
/// `words` are those of a `Call` to this kernel, launched with the geometry that they begin with.
#[inline(always)]
pub unsafe fn enter<K: Entry>(words: *const u64) {
    use primitives::{block_id, thread_id};

    // SAFETY: the words of every call begin with a geometry.
    let geometry = unsafe { words.cast::<Geometry>().read() };
    let block = [block_id(0), block_id(1), block_id(2)];
    let [width, height, depth] = K::BLOCK.unwrap_or(geometry.block_size);
    let in_block = [
        thread_id(0, width, height, depth),
        thread_id(1, width, height, depth),
        thread_id(2, width, height, depth),
    ];
    let state = const { &Block::of::<K>() };
    let thread = Thread::new::<K>(geometry, block, in_block, state);
    // SAFETY: the words are this kernel's, and the hardware gives each thread ids of its own.
    unsafe { run_thread::<K>(words, thread) }
}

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
