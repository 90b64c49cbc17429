//! A thread per strip of one [`Chunk`] by [`ROWS`] rows. Launch `[pitch, height.div_ceil(ROWS)]` threads.
//!
//! Each row is `pitch` chunks, and the buffer goes on to [`chunks_needed`].
//!
//! Neighbours are added bit-sliced, 32 cells to an instruction, and each row's sums serve three rows.

use fatbin_device::{Output, Sum, Thread, kernel};

use crate::Chunk;

/// How many rows a thread handles. It also reads one above and one below, so more rows waste less.
pub const ROWS: usize = 128;
/// How many rows are loaded at once. The next group is on its way while this one is added up.
const GROUP: usize = 4;
const LAST_GROUP: usize = ROWS / GROUP - 1;

/// Rust has no way to ask LLVM to unroll a loop.
macro_rules! four_times {
    (|$index:ident| $body:block) => { four_times!($index $body 0 1 2 3) };
    ($index:ident $body:block $($value:literal)*) => { $({ let $index: usize = $value; $body })* };
}

/// The length of a buffer for `height` rows: whole groups, the row below them and the chunk after that.
pub const fn chunks_needed(pitch: usize, height: usize) -> usize {
    (height.next_multiple_of(GROUP) + 1) * pitch + 1
}

/// Adds the number of loose cells to `loose`.
#[kernel(max_block_threads = 256)]
pub fn count_strips(thread: Thread, grid: &[Chunk], loose: Sum) {
    sweep(thread, grid, loose, |_, _| {});
}

/// Writes the grid without its loose cells to `next`, which is as long, and adds their number to `loose`.
#[kernel(max_block_threads = 256)]
pub fn remove_strips(thread: Thread, grid: &[Chunk], mut next: Output<Chunk, ROWS>, loose: Sum) {
    sweep(thread, grid, loose, |first_row, kept| {
        _ = next.set_rows(first_row, kept)
    });
}

/// Counts the strip's loose cells, and hands `keep` what stays of each group, with the number of its first row.
#[inline(always)]
fn sweep(thread: Thread, grid: &[Chunk], loose: Sum, mut keep: impl FnMut(usize, [Chunk; GROUP])) {
    // In 32 bits, so that LLVM sees no overflow below and checks bounds once per group.
    let ([x, y, _], pitch) = (thread.position(), (thread.threads()[0] as u32).max(1));
    let (x, y) = (x as u32, y as u32);
    // At either end of a row, the neighbouring chunk in memory belongs to another row.
    let edges = Edges {
        left: u32::from(x > 0) << 31,
        right: u32::from(x + 1 < pitch),
    };
    let (start, pitch) = (
        (y * ROWS as u32) as usize * pitch as usize + x as usize,
        pitch as usize,
    );

    // A row is finished when the one below it is loaded, so the groups that are loaded begin one row down.
    let (offset, span) = (start + pitch - 1, (GROUP - 1) * pitch + 3);
    let load_group = |chunks: &[Chunk]| {
        let (chunks, mut rows) = (&chunks[..span], [Cells::default(); GROUP]);
        four_times!(|row| {
            let from = &chunks[row * pitch..];
            rows[row] = Cells::between(&from[0], &from[1], &from[2]);
        });
        rows
    };
    let Some(mut loaded) = grid.get(offset..offset + span).map(load_group) else {
        return;
    };
    let first = Cells::between(
        &grid[start.saturating_sub(1)],
        &grid[start],
        &grid[start + 1],
    );
    let above = if start > pitch {
        let top = start - pitch;
        Cells::between(&grid[top - 1], &grid[top], &grid[top + 1])
    } else {
        Cells::default()
    };
    let mut window = [above.add_across(edges), first.add_across(edges)];

    let mut rest = &grid[offset..];
    let mut load_next_group = || {
        let further = rest.get(GROUP * pitch..)?;
        let chunks = further.get(..span)?;
        rest = further;
        Some(load_group(chunks))
    };
    let mut count = 0;
    // Small changes to this loop, even a range that excludes its end, make NVIDIA's compiler put the
    // loads last. That costs a tenth of the speed.
    for group in 0..=LAST_GROUP {
        let next = if group < LAST_GROUP {
            load_next_group()
        } else {
            None
        };
        let mut kept = [Chunk::default(); GROUP];
        four_times!(|row| {
            let below = loaded[row].add_across(edges);
            kept[row] = thin_out(&window[0], &window[1], &below, &mut count);
            window = [window[1], below];
        });
        keep(group * GROUP, kept);
        let Some(next) = next else { break };
        loaded = next;
    }
    loose.add(count);
}

/// A chunk, and the word on either side of it.
#[derive(Clone, Copy, Default)]
struct Cells {
    before: u32,
    middle: [u32; 4],
    after: u32,
}

/// Masks for the cell that counts in the word before and in the word after.
#[derive(Clone, Copy)]
struct Edges {
    left: u32,
    right: u32,
}

/// A chunk, and for each of its cells the sum of itself and the cells to its left and right.
#[derive(Clone, Copy)]
struct Row {
    cells: [u32; 4],
    sums: [Sums; 4],
}

/// A number from 0 to 3 for each of 32 cells.
#[derive(Clone, Copy)]
struct Sums {
    ones: u32,
    twos: u32,
}

impl Cells {
    #[inline(always)]
    fn between(before: &Chunk, middle: &Chunk, after: &Chunk) -> Self {
        Self {
            before: before.0[3],
            middle: middle.0,
            after: after.0[0],
        }
    }

    #[inline(always)]
    fn add_across(self, edges: Edges) -> Row {
        let cells @ [a, b, c, d] = self.middle;
        let (before, after) = (self.before & edges.left, self.after & edges.right);
        let sum = |left: u32, word: u32, right: u32| {
            add(word << 1 | left >> 31, word, word >> 1 | right << 31)
        };
        Row {
            cells,
            sums: [
                sum(before, a, b),
                sum(a, b, c),
                sum(b, c, d),
                sum(c, d, after),
            ],
        }
    }
}

#[inline(always)]
fn add(a: u32, b: u32, c: u32) -> Sums {
    Sums {
        ones: a ^ b ^ c,
        twos: (a & b) | (c & (a ^ b)),
    }
}

/// What stays of the middle row. Its loose cells are added to `count`.
#[inline(always)]
fn thin_out(above: &Row, middle: &Row, below: &Row, count: &mut u32) -> Chunk {
    let mut kept = [0; 4];
    four_times!(|word| {
        let (a, b, c) = (above.sums[word], middle.sums[word], below.sums[word]);
        let (low, high) = (add(a.ones, b.ones, c.ones), add(a.twos, b.twos, c.twos));
        let (one, two, another_two, four) = (low.ones, low.twos, high.ones, high.twos);
        // The cell itself and four neighbours make five.
        let at_least_five = (four & (one | two | another_two)) | (one & two & another_two);
        kept[word] = middle.cells[word] & at_least_five;
        *count += (middle.cells[word] & !at_least_five).count_ones();
    });
    Chunk(kept)
}
