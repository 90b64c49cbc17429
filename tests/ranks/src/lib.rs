//! The kernels of the checks.

#![no_std]
#![forbid(unsafe_code)]

use fatbin_device::atomic::{AtomicF32, AtomicU32, AtomicU64, Relaxed};
use fatbin_device::{Block, Output, Slot, Symmetric, Thread, kernel};

/// Its six bytes do not divide the sixteen that a GPU moves at once.
pub type Odd = [u16; 3];

/// Reads each element of `from`.
#[kernel]
pub fn get_each(thread: Thread, field: Symmetric<Slot<u32>>, from: usize, mut copy: Output<u32>) {
    copy.set(field.get(from, thread.index()));
}

/// Writes each element of `to`.
#[kernel]
pub fn put_each(thread: Thread, field: Symmetric<Slot<u32>>, to: usize, values: &[u32]) {
    field.put(to, thread.index(), values[thread.index()]);
}

/// Writes `values` to rank `to`, waits for the other ranks, and reads back what `from` has been given.
#[kernel]
pub fn put_and_get_by_block(
    block: Block<'_>,
    field: Symmetric<Slot<Odd>>,
    [to, from, start]: [usize; 3],
    values: &[Odd],
    copy: &[Slot<Odd>],
) {
    field.put_by_block(block, to, start, values);
    field.barrier_by_block(block);
    field.get_by_block(block, from, start, copy);
}

/// Adds this rank's number, counted from 1, to the first element of every rank in reach. The second keeps the greatest.
#[kernel]
pub fn add_everywhere(counts: Symmetric<AtomicU64>, sums: Symmetric<AtomicF32>) {
    let number = counts.rank() as u64 + 1;
    for rank in (0..counts.ranks()).filter(|&rank| counts.reaches(rank)) {
        counts.atomic(rank, 0).fetch_add(number, Relaxed);
        counts.atomic(rank, 1).fetch_max(number, Relaxed);
        sums.atomic(rank, 0).fetch_add(0.5, Relaxed);
    }
}

/// In each round, every rank hands its number to the next, with one added.
#[kernel]
pub fn pass_round(field: Symmetric<Slot<u32>>, next: usize, rounds: u32) {
    for _ in 0..rounds {
        let number = field.get(field.rank(), 0);
        field.barrier();
        field.put(next, 0, number + 1);
        field.barrier();
    }
}

/// Gives the next rank a number and then a signal, waits for its own signal, and copies its own number.
#[kernel]
pub fn signal_next(
    field: Symmetric<Slot<u32>>,
    signals: Symmetric<AtomicU32>,
    next: usize,
    mut copy: Output<u32>,
) {
    field.put(next, 0, 100 + field.rank() as u32);
    field.quiet();
    signals.atomic(next, 0).store(1, Relaxed);
    signals.wait_until(0, |signal| signal.load(Relaxed) == 1);
    copy.set(field.get(field.rank(), 0));
}

/// Waits for a signal that nobody gives.
#[kernel]
pub fn wait_in_vain(signals: Symmetric<AtomicU32>) {
    signals.wait_until(0, |signal| signal.load(Relaxed) == 1);
}

/// Panics if it is told to.
#[kernel]
pub fn maybe_panic(panics: bool) {
    assert!(!panics, "this kernel was told to");
}

/// Waits for the other ranks, unless it is told to panic first.
#[kernel]
pub fn meet_or_panic(field: Symmetric<Slot<u32>>, panics: bool) {
    assert!(!panics, "this kernel was told to");
    field.barrier();
}
