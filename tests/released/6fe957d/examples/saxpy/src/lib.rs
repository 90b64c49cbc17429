//! A kernel that runs at the speed of memory.

#![no_std]

use fatbin_device::{Output, Plain, Thread, kernel, math};

/// Four numbers that one 16-byte load fetches. With one number per thread, a GPU has too few bytes in flight.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct Four(pub [f32; 4]);

/// `y = a * x + y`.
#[kernel]
pub fn saxpy(thread: Thread, a: f32, x: &[Four], mut y: Output<Four>) {
    if let (Some(&Four(x)), Some(y)) = (x.get(thread.index()), y.get_mut()) {
        *y = Four(core::array::from_fn(|lane| {
            math::fma(a, x[lane], y.0[lane])
        }));
    }
}
