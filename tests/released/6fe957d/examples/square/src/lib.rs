//! The smallest kernel.

#![no_std]

use fatbin_device::{Output, Thread, kernel};

/// Squares each number.
#[kernel]
pub fn square(thread: Thread, input: &[u64], mut output: Output<u64>) {
    let number = input[thread.index()];
    output.set(number * number);
}
