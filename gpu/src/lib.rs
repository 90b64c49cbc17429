//! The kernels of `cells`. A cell is *loose* if it is filled and fewer than four of its eight neighbours are.
//!
//! A grid is a bit per cell, row after row. Each kind of kernel pads it with empty cells in its own way.

#![no_std]
#![forbid(unsafe_code)]

pub mod cell;
pub mod strip;

/// 128 cells of a row, the leftmost in the lowest bit of the first word. One load fetches it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, fatbin_device::Plain)]
#[repr(C, align(16))]
pub struct Chunk(pub [u32; 4]);

impl Chunk {
    /// How many cells a chunk holds.
    pub const CELLS: usize = 128;
}
