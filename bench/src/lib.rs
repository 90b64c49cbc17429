//! The kernels to time, written as a user would. Those of `cells` and the examples come from their own crates.

#![no_std]

use fatbin_device::atomic::{AtomicF32, AtomicF64, AtomicU32, Relaxed};
use fatbin_device::{Output, Shared, Thread, kernel};
pub use {cells_gpu, matmul, saxpy};

/// The threads in a block of `scatter_add` and of `dot`.
pub const BLOCK: usize = 256;
/// The values of a byte, and the threads in a block of `histogram`.
pub const BINS: usize = 256;

/// For timing a launch alone.
#[kernel]
pub fn nothing(_scale: f32, _input: &[f32], _output: Output<f32>) {}

/// Adds each value to the bin that its index names.
#[kernel]
pub fn scatter_add(thread: Thread, indices: &[u32], values: &[f32], bins: &[AtomicF32]) {
    let index = thread.index();
    bins[indices[index] as usize].fetch_add(values[index], Relaxed);
}

/// Each block sums its products by a tree, and adds that to `total`.
#[kernel]
pub fn dot(
    thread: Thread,
    sums: Shared<[AtomicF64; BLOCK]>,
    left: &[f64],
    right: &[f64],
    total: &AtomicF64,
) {
    let lane = thread.index_in_block();
    let index = thread.index();
    if thread.is_inside() {
        sums[lane].store(left[index] * right[index], Relaxed);
    }
    sums.barrier();
    let mut half = BLOCK / 2;
    while half > 0 {
        if lane < half {
            let sum = sums[lane].load(Relaxed) + sums[lane + half].load(Relaxed);
            sums[lane].store(sum, Relaxed);
        }
        sums.barrier();
        half /= 2;
    }
    if lane == 0 {
        total.fetch_add(sums[0].load(Relaxed), Relaxed);
    }
}

/// Each block counts the bytes of its share of `words`, and adds that to `counts`.
#[kernel]
pub fn histogram(
    thread: Thread,
    bins: Shared<[AtomicU32; BINS]>,
    words: &[u32],
    counts: &[AtomicU32],
) {
    let mut index = thread.index();
    while let Some(word) = words.get(index) {
        for byte in word.to_le_bytes() {
            bins[usize::from(byte)].fetch_add(1, Relaxed);
        }
        index += thread.threads()[0];
    }
    bins.barrier();
    let bin = thread.index_in_block();
    counts[bin].fetch_add(bins[bin].load(Relaxed), Relaxed);
}
