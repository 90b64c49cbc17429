//! One kernel for each of two devices.

#![no_std]

use fatbin_device::{Output, Sum, Thread, kernel};

/// Writes 1, 2, 3 and so on.
#[kernel]
pub fn number(thread: Thread, mut output: Output<u32>) {
    output.set(thread.index() as u32 + 1);
}

/// Adds up the numbers.
#[kernel]
pub fn add_up(thread: Thread, numbers: &[u32], sum: Sum) {
    sum.add(numbers[thread.index()]);
}
