//! A thread per cell: the plain way to write it. Launch `[width, height]` threads.
//!
//! These kernels see each [`Chunk`] as its four words.

use fatbin_device::atomic::{AtomicU32, Relaxed};
use fatbin_device::{Sum, Thread, kernel};

use crate::Chunk;

/// Adds the number of loose cells to `loose`.
#[kernel]
pub fn count_cells(thread: Thread, grid: &[u32], loose: Sum) {
    let Some(cell) = Cell::read(thread, grid) else { return };
    loose.count(cell.is_filled && cell.neighbours < 4);
}

/// Writes the grid without its loose cells to `next`, and adds their number to `loose`.
#[kernel]
pub fn remove_cells(thread: Thread, grid: &[u32], next: &[AtomicU32], loose: Sum) {
    let Some(cell) = Cell::read(thread, grid) else { return };
    let stays = cell.is_filled && cell.neighbours >= 4;
    // 32 threads share this word. It is two rounds old, so few of its bits need to change.
    let word = &next[cell.word];
    if (word.load(Relaxed) >> cell.bit & 1 == 1) != stays {
        word.fetch_xor(1 << cell.bit, Relaxed);
    }
    loose.count(cell.is_filled && !stays);
}

struct Cell {
    word: usize,
    bit: u32,
    is_filled: bool,
    neighbours: u32,
}

impl Cell {
    /// `None` if the buffer is too short for the launch.
    #[inline(always)]
    fn read(thread: Thread, grid: &[u32]) -> Option<Self> {
        let ([x, y, _], [width, _, _]) = (thread.position(), thread.threads());
        // In 32 bits, which hold the words of the widest row, so that LLVM sees no overflow below.
        let row_words = (width.div_ceil(Chunk::CELLS) * 4) as u32 as usize;
        let (word, bit) = (y * row_words + x / 32, x as u32 % 32);

        // The cell and those beside it are three bits of two neighbouring words.
        let left = x.saturating_sub(1);
        let mask = if x == 0 || x + 1 == width { 0b011 } else { 0b111 };
        let filled_at = |pair: &[u32]| ((u64::from(pair[1]) << 32 | u64::from(pair[0])) >> (left % 32)) as u32 & mask;

        let up = if y > 0 { row_words } else { 0 };
        let rows = grid.get(y * row_words - up + left / 32..)?.get(..up + row_words + 2)?;
        let [above, beside, below] = [0, up, up + row_words].map(|start| filled_at(&rows[start..][..2]));
        let is_filled = beside >> u32::from(x > 0) & 1 == 1;
        let square = (if y > 0 { above } else { 0 } | beside << 3 | below << 6).count_ones();
        Some(Self { word, bit, is_filled, neighbours: square - u32::from(is_filled) })
    }
}
