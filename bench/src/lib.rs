//! The kernels to time. Those of `cells` and `saxpy` come from their own crates.

#![no_std]

use fatbin_device::{Output, kernel};
pub use {cells_gpu, saxpy};

/// For timing a launch alone.
#[kernel]
pub fn nothing(_scale: f32, _input: &[f32], _output: Output<f32>) {}
