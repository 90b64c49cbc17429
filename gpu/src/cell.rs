//! A thread per cell: the plain way to write it. Launch [`Layout::threads`] threads.

use fatbin_device::atomic::{AtomicU32, Relaxed};
use fatbin_device::{Plain, Sum, Thread, kernel};

/// The grid as one string of bits, with an empty border that spares the kernels every edge case: a word, a row,
/// the grid's rows with at least one spare bit each, a row and a word.
///
/// Thread `n` has the three by three bits whose top left one is bit `n`.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Layout {
    row_words: u32,
}

impl Layout {
    /// For rows of `width` cells, fewer than 2^37 - 32.
    pub const fn new(width: usize) -> Self {
        Self {
            row_words: (width / 32 + 1) as u32,
        }
    }

    /// How many words a row takes.
    pub const fn row_words(self) -> usize {
        self.row_words as usize
    }

    /// Where the grid's first row begins.
    pub const fn first_word(self) -> usize {
        1 + self.row_words()
    }

    /// The length of a buffer for `height` rows.
    pub const fn words(self, height: usize) -> usize {
        (height + 2) * self.row_words() + 2
    }

    /// Enough threads for the cells of `height` rows, and the border between them.
    pub const fn threads(self, height: usize) -> usize {
        32 * (1 + height * self.row_words())
    }
}

/// Adds the number of loose cells to `loose`.
#[kernel]
pub fn count_cells(thread: Thread, layout: Layout, grid: &[u32], loose: Sum) {
    if let Some(cell) = Cell::read(thread, layout, grid) {
        loose.count(cell.is_loose);
    }
}

/// Writes the grid without its loose cells to `next`, and adds their number to `loose`.
#[kernel]
pub fn remove_cells(thread: Thread, layout: Layout, grid: &[u32], next: &[AtomicU32], loose: Sum) {
    let Some(Cell {
        is_filled,
        is_loose,
    }) = Cell::read(thread, layout, grid)
    else {
        return;
    };
    let middle = thread.position()[0] + 32 * layout.row_words() + 1;
    // 32 threads share this word. It is two rounds old, so few of its bits need to change.
    let (word, bit) = (&next[middle / 32], 1 << (middle % 32));
    if (word.load(Relaxed) & bit != 0) != (is_filled && !is_loose) {
        word.fetch_xor(bit, Relaxed);
    }
    loose.count(is_loose);
}

struct Cell {
    is_filled: bool,
    is_loose: bool,
}

impl Cell {
    /// `None` if the buffer ends too soon.
    #[inline(always)]
    fn read(thread: Thread, layout: Layout, grid: &[u32]) -> Option<Self> {
        let (corner, row_words) = (thread.position()[0], layout.row_words());
        // LLVM sees that this one check covers all six loads.
        let above = grid.get(corner / 32..corner / 32 + 2 * row_words + 2)?;
        let beside = &above[row_words..];
        let below = &beside[row_words..];
        let three = |row: &[u32]| {
            ((u64::from(row[1]) << 32 | u64::from(row[0])) >> (corner % 32)) as u32 & 0b111
        };
        let nine = three(above) | three(beside) << 3 | three(below) << 6;
        let is_filled = nine & 0b000_010_000 != 0;
        // The cell itself and four neighbours make five.
        Some(Self {
            is_filled,
            is_loose: is_filled & (nine.count_ones() < 5),
        })
    }
}
