//! The two ways to count, each a pair of kernels.

use std::borrow::Cow;

use cells_gpu::cell::{self, Layout};
use cells_gpu::{Chunk, strip};
use fatbin::{Buffer, Call, Launch, Plain, Total};

use crate::shape::Shape;

pub trait Method {
    /// What its kernels see the grid as.
    type Word: Plain;

    /// The length of the grid's buffer.
    fn len(shape: Shape) -> usize;

    /// Where in the buffer the first row goes. The others follow it.
    fn start(shape: Shape) -> usize;

    /// Whole rows, as they lie in the buffer.
    fn words(shape: Shape, rows: &[Chunk]) -> Cow<'_, [Self::Word]>;

    fn threads(shape: Shape) -> Launch;

    fn count<'a>(shape: Shape, grid: &'a Buffer<Self::Word>, loose: &'a mut Total) -> Call<'a>;

    fn remove<'a>(
        shape: Shape,
        grid: &'a Buffer<Self::Word>,
        next: &'a mut Buffer<Self::Word>,
        loose: &'a mut Total,
    ) -> Call<'a>;
}

pub struct Cells;

impl Method for Cells {
    type Word = u32;

    fn len(shape: Shape) -> usize {
        Layout::new(shape.width).words(shape.height)
    }

    fn start(shape: Shape) -> usize {
        Layout::new(shape.width).first_word()
    }

    fn words(shape: Shape, rows: &[Chunk]) -> Cow<'_, [u32]> {
        let row_words = Layout::new(shape.width).row_words();
        let rows = rows.chunks(shape.pitch());
        let words = rows.flat_map(|row| {
            let words = row.iter().flat_map(|chunk| chunk.0);
            words.chain([0]).take(row_words)
        });
        words.collect()
    }

    fn threads(shape: Shape) -> Launch {
        Layout::new(shape.width).threads(shape.height).into()
    }

    fn count<'a>(shape: Shape, grid: &'a Buffer<u32>, loose: &'a mut Total) -> Call<'a> {
        cell::count_cells(Layout::new(shape.width), grid, loose)
    }

    fn remove<'a>(
        shape: Shape,
        grid: &'a Buffer<u32>,
        next: &'a mut Buffer<u32>,
        loose: &'a mut Total,
    ) -> Call<'a> {
        cell::remove_cells(Layout::new(shape.width), grid, next, loose)
    }
}

pub struct Strips;

impl Method for Strips {
    type Word = Chunk;

    fn len(shape: Shape) -> usize {
        strip::chunks_needed(shape.pitch(), shape.height)
    }

    fn start(_: Shape) -> usize {
        0
    }

    fn words(_: Shape, rows: &[Chunk]) -> Cow<'_, [Chunk]> {
        rows.into()
    }

    /// A block is a piece of one row, so that its loads are neighbours in memory, and whole waves of either size.
    fn threads(shape: Shape) -> Launch {
        let block_width = shape.pitch().next_power_of_two().clamp(64, 256) as u32;
        let strips = [shape.pitch(), shape.height.div_ceil(strip::ROWS)];
        Launch::new(strips).with_block([block_width, 1, 1])
    }

    fn count<'a>(_: Shape, grid: &'a Buffer<Chunk>, loose: &'a mut Total) -> Call<'a> {
        strip::count_strips(grid, loose)
    }

    fn remove<'a>(
        _: Shape,
        grid: &'a Buffer<Chunk>,
        next: &'a mut Buffer<Chunk>,
        loose: &'a mut Total,
    ) -> Call<'a> {
        strip::remove_strips(grid, next, loose)
    }
}
