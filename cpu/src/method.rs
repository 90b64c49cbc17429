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

    fn count<'a>(grid: &'a Buffer<Self::Word>, loose: &'a mut Total) -> Call<'a>;

    fn remove<'a>(grid: &'a Buffer<Self::Word>, next: &'a mut Buffer<Self::Word>, loose: &'a mut Total) -> Call<'a>;
}

pub struct Cells;

impl Method for Cells {
    type Word = u32;

    fn words(chunks: &[Chunk]) -> Cow<'_, [u32]> {
        chunks.iter().flat_map(|chunk| chunk.0).collect()
    }

    fn threads(shape: Shape) -> Launch {
        [shape.width, shape.height].into()
    }

    fn count<'a>(grid: &'a Buffer<u32>, loose: &'a mut Total) -> Call<'a> {
        cell::count_cells(grid, loose)
    }

    fn remove<'a>(grid: &'a Buffer<u32>, next: &'a mut Buffer<u32>, loose: &'a mut Total) -> Call<'a> {
        cell::remove_cells(grid, next, loose)
    }
}

pub struct Strips;

impl Method for Strips {
    type Word = Chunk;

    fn words(chunks: &[Chunk]) -> Cow<'_, [Chunk]> {
        chunks.into()
    }

    fn threads(shape: Shape) -> Launch {
        [shape.pitch(), shape.height.div_ceil(strip::ROWS)].into()
    }

    fn count<'a>(grid: &'a Buffer<Chunk>, loose: &'a mut Total) -> Call<'a> {
        strip::count_strips(grid, loose)
    }

    fn remove<'a>(grid: &'a Buffer<Chunk>, next: &'a mut Buffer<Chunk>, loose: &'a mut Total) -> Call<'a> {
        strip::remove_strips(grid, next, loose)
    }
}
