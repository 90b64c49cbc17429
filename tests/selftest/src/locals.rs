//! A thread's own variables, which a GPU keeps in registers or on a stack that is no ordinary memory.

use fatbin_device::atomic::{AtomicF32, AtomicU32, Relaxed};
use fatbin_device::{Output, Thread, kernel};

/// Adds each four bits of `value` to the bin that they name, and weighs the bins.
#[inline(always)]
pub fn weigh_in_local_bins(value: u32) -> f32 {
    let bins: [AtomicF32; 16] = Default::default();
    for digit in 0..8 {
        let bin = (value >> (4 * digit)) as usize % 16;
        bins[bin].fetch_add(digit as f32 + 0.5, Relaxed);
    }
    bins.iter()
        .fold(0.0, |weight, bin| 2.0 * weight + bin.load(Relaxed))
}

#[kernel]
pub fn use_local_bins(thread: Thread, values: &[u32], mut weights: Output<f32>) {
    weights.set(weigh_in_local_bins(values[thread.index()]));
}

/// One atomic operation reaches a buffer in some threads, and the stack in others.
#[kernel]
pub fn count_or_keep(thread: Thread, bins: &[u32], counts: &[AtomicU32], mut kept: Output<u32>) {
    let local = AtomicU32::new(10);
    let bin = bins[thread.index()] as usize;
    counts.get(bin).unwrap_or(&local).fetch_add(1, Relaxed);
    kept.set(local.load(Relaxed));
}

/// Reads and writes small arrays of several shapes at indices that come from `value`.
#[inline(always)]
pub fn index_local_arrays(value: u32) -> [u64; 5] {
    let index = |digit: u32, len: usize| (value >> (4 * digit)) as usize % len;

    let mut counts = [0_u32; 4];
    for byte in value.to_le_bytes() {
        counts[usize::from(byte) % 4] += u32::from(byte);
    }

    let mut bytes = (u64::from(value) * 0x0123_4567).to_le_bytes();
    bytes.swap(index(0, 8), index(1, 8));

    let mut matrix = [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]];
    matrix[index(2, 2)][index(3, 3)] = f64::from(value);

    let mut pairs = [(1_u8, 2_u16), (3, 4), (5, 6)];
    pairs[index(4, 3)].1 = value as u16;
    let (narrow, wide) = pairs[index(5, 3)];

    let mut sorted = value.to_be_bytes();
    for end in 1..sorted.len() {
        let mut at = end;
        while at > 0 && sorted[at - 1] > sorted[at] {
            sorted.swap(at - 1, at);
            at -= 1;
        }
    }

    [
        counts[index(7, 4)].into(),
        u64::from_le_bytes(bytes),
        matrix[index(6, 2)][index(7, 3)].to_bits(),
        u64::from(narrow) << 16 | u64::from(wide),
        u32::from_be_bytes(sorted).into(),
    ]
}

#[kernel]
pub fn use_local_arrays(thread: Thread, values: &[u32], mut results: Output<[u64; 5]>) {
    results.set(index_local_arrays(values[thread.index()]));
}

/// They fill 144 registers, and a thread in a block of 512 may have 128 on NVIDIA.
const ACCUMULATORS: usize = 72;

/// Keeps all the accumulators alive through a loop of unknown length.
#[inline(always)]
pub fn accumulate(start: usize, factors: &[f64]) -> f64 {
    let mut accumulators = [start as f64; ACCUMULATORS];
    for factor in factors {
        for (index, accumulator) in accumulators.iter_mut().enumerate() {
            *accumulator = *accumulator * factor + index as f64;
        }
    }
    accumulators.iter().sum()
}

#[kernel(max_block_threads = 512)]
pub fn accumulate_in_512(thread: Thread, factors: &[f64], mut sums: Output<f64>) {
    sums.set(accumulate(thread.index(), factors));
}

#[kernel]
pub fn accumulate_in_1024(thread: Thread, factors: &[f64], mut sums: Output<f64>) {
    sums.set(accumulate(thread.index(), factors));
}
