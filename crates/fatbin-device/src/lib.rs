//! What a kernel may call. The same source runs on AMD, NVIDIA, Intel and the CPU.
//!
//! A kernel is a function marked [`#[kernel]`](kernel) in a `no_std` crate. It runs once per thread.
//! The threads of a launch are cut into *blocks*, whose threads can share memory and wait for each other. A block is
//! cut into *waves*, whose threads, the *lanes*, run in lockstep.
//!
//! ```
//! use fatbin_device::{Output, Thread, kernel};
//!
//! #[kernel]
//! pub fn scale(thread: Thread, factor: f32, input: &[f32], mut output: Output<f32>) {
//!     output.set(factor * input[thread.index()]);
//! }
//! ```
//!
//! | The kernel takes | The host passes |
//! |---|---|
//! | a number, `bool`, or any [`Plain`] type | the same value |
//! | `&[T]` | `&Buffer<T>` |
//! | [`Output<T>`], [`Portion<T>`], a slice of [`Slot<T>`] | `&mut Buffer<T>` |
//! | [`Tile<T, ROWS, COLUMNS>`] | `(&mut Buffer<T>, width)` |
//! | `&[AtomicU32]`, `&AtomicU32` and the other [`atomic`] types | `&mut Buffer<u32>` and so on |
//! | [`Sum`] | `&mut Total` |
//! | `*mut [T]`, for `unsafe` writes anywhere | `&mut Buffer<T>` |
//! | [`Symmetric<Slot<T>>`](Symmetric), or of an atomic | `&mut Window<T>` of `fatbin-mpi` |
//! | [`Thread`], [`Wave<'_>`], [`Block<'_>`], [`Shared<T>`] | nothing |
//! | `Shared<[T]>` | its length |
//!
//! A kernel takes no `&mut [T]`, since every thread would hold it at once. It writes either what is its thread's alone,
//! or slots and atomics, on which a race gives a wrong number and nothing worse.
//!
//! [`math`] has the functions of floats, and [`println!`] prints. [`Aligned`] moves 16 bytes at a time, and [`arch`]
//! tells processors apart.
//!
//! | The feature | Adds |
//! |---|---|
//! | `half` | `f16` and `bf16` of the `half` crate, `HalfFloat` and `Pair` |
//! | `bytemuck` | `AsPlain`, which passes any type that is `bytemuck::Pod` |

#![no_std]
#![cfg_attr(
    any(target_arch = "amdgpu", target_arch = "nvptx64"),
    feature(core_intrinsics),
    allow(internal_features)
)]

pub mod arch;
pub mod atomic;
mod backend;
mod entry;
mod geometry;
mod layout;
pub mod math;
mod numbers;
mod parameters;
mod plain;
#[doc(hidden)]
pub mod print;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod registry;
mod runner;
mod scope;
mod shape;
mod shareable;
mod slot;
mod thread;

pub use fatbin_macros::{Plain, kernel};
#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use numbers::*;
pub use parameters::{
    Block, Indices, Output, Partials, Portion, Scanned, Shared, Sum, Symmetric, Tile, Wave,
};
pub use plain::Plain;
pub use print::Printable;
pub use shareable::Shareable;
pub use slot::Slot;
pub use thread::Thread;

/// Keeps its items out of the GPU builds.
#[doc(hidden)]
#[macro_export]
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
macro_rules! __on_host {
    ($($item:item)*) => { $($item)* };
}

/// Keeps its items out of the GPU builds.
#[doc(hidden)]
#[macro_export]
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
macro_rules! __on_host {
    ($($item:item)*) => {};
}

__on_host! {
    extern crate std;
    mod call;
    pub use call::Call;
}

/// The contract between `#[kernel]`, the builder and the run time. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::entry::*;
    pub use crate::geometry::{Geometry, MAX_GRID_SIDE};
    pub use crate::layout::Layout;
    pub use crate::parameters::{Board, Neighbour, Parameter, SumSlots};
    pub use crate::runner::*;
    pub use crate::shape::*;

    crate::__on_host! {
        pub use crate::backend::Checker;
        pub use crate::call::*;
        pub use crate::parameters::{SymmetricParts, SymmetricStorage};
        pub use crate::registry::{Kernel, kernels, register};
    }
}
