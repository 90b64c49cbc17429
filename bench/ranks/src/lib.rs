//! Two ways to fetch a rank's whole part.

#![no_std]
#![forbid(unsafe_code)]

use fatbin_device::{Block, Output, Slot, Symmetric, Thread, kernel};

/// How many elements one block of [`get_by_blocks`] fetches.
pub const PER_BLOCK: usize = 4096;
/// How many threads that block has.
pub const BLOCK_THREADS: usize = 256;

/// A thread per element.
#[kernel]
pub fn get_by_threads(
    thread: Thread,
    field: Symmetric<Slot<u32>>,
    from: usize,
    mut copy: Output<u32>,
) {
    copy.set(field.get(from, thread.index()));
}

/// A block per [`PER_BLOCK`] elements.
#[kernel(block = [256])]
pub fn get_by_blocks(
    thread: Thread,
    block: Block<'_>,
    field: Symmetric<Slot<u32>>,
    from: usize,
    copy: &[Slot<u32>],
) {
    let start = thread.block_position()[0] * PER_BLOCK;
    field.get_by_block(block, from, start, &copy[start..][..PER_BLOCK]);
}
