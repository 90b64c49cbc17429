//! How arguments reach a kernel.
//!
//! Every back end gets the same list of 8-byte words: a [`Geometry`](crate::geometry::Geometry), then each parameter in turn.
//! Structs are cut into words too, since rustc passes them to an AMD kernel by pointer.

#![allow(missing_docs, reason = "exported only through `__private`")]

mod fusing;
mod instances;
mod place;
mod signature;

pub use fatbin_macros::instance;
pub use fusing::{fuse_multiply_add, unfused};
pub use signature::{SIGNATURE_DIGITS, hash_of, signature};

use crate::Thread;
use crate::shape::Shape;

/// A kernel's body. `#[kernel]` implements this for a type that it makes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a generic kernel",
    note = "`instances!` takes kernels with their arguments, such as `fill<f32>`"
)]
pub trait Entry {
    /// A hash of the kernel's text and of its crate.
    const SOURCE: u64;

    const PARAMETERS: &[Shape];

    /// Of all its parameters.
    const SHAPE: Shape = Shape::first(Self::PARAMETERS, Self::PARAMETERS.len());

    /// The size of its blocks, if the kernel has fixed that.
    const BLOCK: Option<[u32; 3]> = None;

    /// Its launches have one thread along each further axis.
    const AXES: usize = 3;

    /// Whether its launches have at most [`MAX_GRID_SIDE`](crate::geometry::MAX_GRID_SIDE) threads along each axis.
    const IS_GRID: bool = Self::BLOCK.is_some() && Self::AXES > 1;

    const MAX_BLOCK_THREADS: u32 = match Self::BLOCK {
        Some([width, height, depth]) => width * height * depth,
        None => 1024,
    };

    /// Fails to compile if no device has blocks of the size that this instance asks for. No other
    /// constant fails for that, so the error is shown once.
    const CHECK: () = ();

    /// Unpacks the arguments and runs one thread.
    ///
    /// # Safety
    /// `words` are those of a `Call` to this kernel, whose buffers are live on this device, and no
    /// other thread of the launch has this thread's position.
    unsafe fn run(words: *const u64, thread: Thread<'_>);
}

/// Runs one thread, unless it only fills up the last block and the others do not need it.
///
/// # Safety
/// As for [`Entry::run`].
#[inline(always)]
pub(crate) unsafe fn run_thread<K: Entry>(words: *const u64, thread: Thread<'_>) {
    if K::SHAPE.runs_whole_blocks() || thread.is_inside() {
        // SAFETY: the words are those of a call to `K` with live buffers, and no other thread has this position.
        unsafe { K::run(words, thread) }
    }
}

/// The `block` of `#[kernel]` with all three axes, or `None` if no device has such blocks.
pub const fn fixed_block(sides: &[i128]) -> Option<[u32; 3]> {
    let mut block = [1; 3];
    let mut axis = 0;
    while axis < sides.len() {
        if sides[axis] < 1 || sides[axis] > 1024 {
            return None;
        }
        block[axis] = sides[axis] as u32;
        axis += 1;
    }
    let [width, height, depth] = block;
    if width * height * depth <= 1024 && depth <= 64 {
        Some(block)
    } else {
        None
    }
}

/// What a kernel's name takes in GPU code, where it can be imported and exported but not called.
pub enum OnlyTheHostCanLaunchAKernel {}
