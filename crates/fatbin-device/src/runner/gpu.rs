//! On a GPU the hardware makes the threads, and each asks it for its ids.

use crate::Thread;
use crate::backend::{Block, block_id, thread_id};
use crate::entry::{Entry, run_thread};
use crate::geometry::Geometry;

/// The body of every kernel.
///
/// # Safety
/// `words` are those of a `Call` to this kernel, launched with the geometry that they begin with.
#[inline(always)]
pub unsafe fn enter<K: Entry>(words: *const u64) {
    // SAFETY: the words of every call begin with a geometry.
    let geometry = unsafe { words.cast::<Geometry>().read() };
    let block = [block_id(0), block_id(1), block_id(2)];
    let [width, height, depth] = K::BLOCK.unwrap_or(geometry.block_size);
    let in_block = [
        thread_id(0, width, height, depth),
        thread_id(1, width, height, depth),
        thread_id(2, width, height, depth),
    ];
    let state = const { &Block::of(K::SHAPE) };
    let thread = Thread::new::<K>(geometry, block, in_block, state);
    // SAFETY: the words are this kernel's, and the hardware gives each thread ids of its own.
    unsafe { run_thread::<K>(words, thread) }
}
