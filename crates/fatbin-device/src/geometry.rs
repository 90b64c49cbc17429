//! What the host tells every thread of a launch.

#![allow(missing_docs, reason = "exported only through `__private`")]

use crate::layout::{HasLayout, Layout};

/// Positions in a grid then fit 32 bits, even those that fill up its last blocks.
pub const MAX_GRID_SIDE: usize = 1 << 31;

/// The words that open every launch. A launch past the drivers' limits is sent in parts, each with its own.
///
/// It holds more than it must, so that a thread has little to work out.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Geometry {
    /// Of the whole launch.
    pub threads: [usize; 3],
    /// On a GPU, the address at which a panic is recorded. `fatbin_format::PanicRecord` describes it.
    pub panic_gate: usize,
    /// The product of the first two of `threads`.
    pub layer_threads: usize,
    /// The number in the launch of this part's first thread.
    pub first_index: usize,
    /// 0 if the launch and its blocks are one row of threads along x, else 1.
    pub has_y_or_z: u32,
    pub first_block: [u32; 3],
    pub block_size: [u32; 3],
    /// How many of `threads` are in this part. Even in whole blocks, a part has fewer than 2^32 along an axis.
    pub part_threads: [u32; 3],
}

impl Geometry {
    /// Where in the launch this part begins along `axis`.
    #[inline(always)]
    pub fn first_thread(&self, axis: usize) -> usize {
        self.first_block[axis] as usize * self.block_size[axis] as usize
    }
}

impl HasLayout for Geometry {
    // Every signature has this, so a new name refuses all code that expects other words.
    const LAYOUT: Layout = Layout::of::<Self>("Geometry with a gate");
}

#[inline(always)]
pub(crate) fn per_axis<T>(value: impl Fn(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}
