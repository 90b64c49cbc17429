//! The two ways to count, each a pair of kernels.

use std::borrow::Cow;

use cells_gpu::{Chunk, cell, strip};
use fatbin::{Buffer, Call, Launch, Plain, Total};

use crate::grid::Shape;

pub trait Method {
    /// What its kernels see the grid as.
    type Word: Plain;

    fn words(chunks: &[Chunk]) -> Cow<'_, [Self::Word]>;

    fn threads(shape: Shape) -> Launch;

    fn count<'a>(shape: Shape, grid: &'a Buffer<Self::Word>, loose: &'a mut Total) -> Call<'a>;

    fn remove<'a>(
        shape: Shape,
        grid: &'a Buffer<Self::Word>,
        next: &'a mut Buffer<Self::Word>,
        loose: &'a mut Total,
    ) -> Call<'a>;
}

/// A block is a piece of one row, so that its loads are neighbours in memory, and whole waves of either size.
fn in_rows(width: usize, height: usize) -> Launch {
    Launch::new([width, height]).with_block([width.next_power_of_two().clamp(64, 256) as u32, 1, 1])
}

pub struct Cells;

impl Method for Cells {
    type Word = u32;

    fn words(chunks: &[Chunk]) -> Cow<'_, [u32]> {
        chunks.iter().flat_map(|chunk| chunk.0).collect()
    }

    fn threads(shape: Shape) -> Launch {
        in_rows(shape.width, shape.height)
    }

    fn count<'a>(shape: Shape, grid: &'a Buffer<u32>, loose: &'a mut Total) -> Call<'a> {
        cell::count_cells(4 * shape.pitch() as u32, grid, loose)
    }

    fn remove<'a>(shape: Shape, grid: &'a Buffer<u32>, next: &'a mut Buffer<u32>, loose: &'a mut Total) -> Call<'a> {
        cell::remove_cells(4 * shape.pitch() as u32, grid, next, loose)
    }
}

pub struct Strips;

impl Method for Strips {
    type Word = Chunk;

    fn words(chunks: &[Chunk]) -> Cow<'_, [Chunk]> {
        chunks.into()
    }

    fn threads(shape: Shape) -> Launch {
        in_rows(shape.pitch(), shape.height.div_ceil(strip::ROWS))
    }

    fn count<'a>(_: Shape, grid: &'a Buffer<Chunk>, loose: &'a mut Total) -> Call<'a> {
        strip::count_strips(grid, loose)
    }

    fn remove<'a>(_: Shape, grid: &'a Buffer<Chunk>, next: &'a mut Buffer<Chunk>, loose: &'a mut Total) -> Call<'a> {
        strip::remove_strips(grid, next, loose)
    }
}
