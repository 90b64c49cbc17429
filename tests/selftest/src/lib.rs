//! Kernels that use every part of `fatbin-device`, and what a compiler for GPUs may get wrong.

#![no_std]
#![allow(missing_docs, reason = "the checks show what each is for")]

pub mod conformance;
pub mod contention;
pub mod device_library;
pub mod locals;
pub mod maths;
pub mod panics;
pub mod symbols;
