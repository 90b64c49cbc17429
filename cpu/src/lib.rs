//! The parts of `cells`, as a library for its tests, fuzz target and benchmark.

#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod generate;
pub mod grid;
pub mod method;
mod shape;
