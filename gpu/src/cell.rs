//! A thread per cell: the plain way to write it. Launch `[width, height]` threads.
//!
//! These kernels see each [`Chunk`](crate::Chunk) as its four words, `row_words` to a row.

use fatbin_device::atomic::{AtomicU32, Relaxed};
use fatbin_device::{Sum, Thread, kernel};

/// Adds the number of loose cells to `loose`.
#[kernel]
pub fn count_cells(thread: Thread, row_words: u32, grid: &[u32], loose: Sum) {
    loose.count(Cell::of(thread, row_words).read(grid).is_loose);
}

/// Writes the grid without its loose cells to `next`, and adds their number to `loose`.
#[kernel]
pub fn remove_cells(thread: Thread, row_words: u32, grid: &[u32], next: &[AtomicU32], loose: Sum) {
    let cell = Cell::of(thread, row_words);
    let State { is_filled, is_loose } = cell.read(grid);
    // 32 threads share this word. It is two rounds old, so few of its bits need to change.
    let word = &next[cell.index(cell.row, cell.word)];
    if (word.load(Relaxed) >> cell.bit & 1 == 1) != (is_filled && !is_loose) {
        word.fetch_xor(1 << cell.bit, Relaxed);
    }
    loose.count(is_loose);
}

/// In 32 bits, which GPUs are twice as quick with, and which let LLVM see that no index overflows.
#[derive(Clone, Copy)]
struct Cell {
    row: u32,
    word: u32,
    bit: u32,
    row_words: u32,
}

struct State {
    is_filled: bool,
    is_loose: bool,
}

impl Cell {
    #[inline(always)]
    fn of(thread: Thread, row_words: u32) -> Self {
        let [x, y, _] = thread.position();
        Self { row: y as u32, word: (x / 32) as u32, bit: x as u32 % 32, row_words }
    }

    #[inline(always)]
    fn index(self, row: u32, word: u32) -> usize {
        row as usize * self.row_words as usize + word as usize
    }

    #[inline(always)]
    fn read(self, grid: &[u32]) -> State {
        // The cell and those beside it are three bits of two neighbouring words, or two at either end of a row.
        let is_first = self.word | self.bit == 0;
        let is_last = (self.bit == 31) & (self.word + 1 == self.row_words);
        let (word, shift) =
            if is_first { (0, 0) } else { (self.word - u32::from(self.bit == 0), (self.bit + 31) % 32) };
        let mask = if is_first | is_last { 0b011 } else { 0b111 };

        let (up, down) = (if self.row > 0 { self.row_words } else { 0 } as usize, self.row_words as usize);
        let start = self.index(self.row, word) - up;
        let rows = &grid[start..][..up + down + 2];
        let three = |pair: &[u32]| ((u64::from(pair[1]) << 32 | u64::from(pair[0])) >> shift) as u32 & mask;
        let [above, beside, below] = [0, up, up + down].map(|start| three(&rows[start..][..2]));
        let above = if self.row > 0 { above } else { 0 };
        let is_filled = beside & if is_first { 0b01 } else { 0b10 } != 0;
        // The cell itself and four neighbours make five.
        State { is_filled, is_loose: is_filled & ((above | beside << 3 | below << 6).count_ones() < 5) }
    }
}
