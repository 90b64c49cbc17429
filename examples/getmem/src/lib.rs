//! One kernel that writes a rank's data, and one that fetches another's.

#![no_std]
#![forbid(unsafe_code)]

use fatbin_device::{Block, Output, Slot, Symmetric, Thread, kernel};

/// How many elements one block fetches.
pub const PER_BLOCK: usize = 4096;
/// How many threads a block has.
pub const BLOCK_THREADS: usize = 256;

/// No two are the same, and none is zero, as memory is before it is written.
pub fn value_at(rank: usize, index: usize) -> u64 {
    (rank as u64 + 1) << 32 | index as u64
}

/// Writes the values of `rank`.
#[kernel]
pub fn write_values(thread: Thread, rank: usize, mut values: Output<u64>) {
    values.set(value_at(rank, thread.index()));
}

/// Copies the values of rank `from`.
#[kernel(block = [256])]
pub fn fetch_values(
    thread: Thread,
    block: Block<'_>,
    values: Symmetric<Slot<u64>>,
    from: usize,
    copy: &[Slot<u64>],
) {
    let start = thread.block_position()[0] * PER_BLOCK;
    let end = copy.len().min(start + PER_BLOCK);
    values.get_by_block(block, from, start, &copy[start..end]);
}
