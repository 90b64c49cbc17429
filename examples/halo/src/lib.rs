//! One round of `cells --until-stable`, on some rows of a grid.
//!
//! A row is a bit per cell, the leftmost in the lowest bit of its first word. Cells beyond its width are empty.

#![no_std]
#![forbid(unsafe_code)]

use fatbin_device::{Output, Sum, Thread, kernel};

/// Writes the rows to `next` without their loose cells, and adds the number of those to `removed`.
///
/// Launch a thread per word, as `[words of a row, rows]`. `rows` has one more row above them, and one below.
#[kernel]
pub fn remove_loose(thread: Thread, rows: &[u64], mut next: Output<u64>, removed: Sum) {
    let row_words = thread.threads()[0];
    let column = thread.position()[0];
    let add_across = |index: usize| {
        let word = rows[index];
        let before = if column > 0 { rows[index - 1] } else { 0 };
        let after = if column + 1 < row_words {
            rows[index + 1]
        } else {
            0
        };
        add(word << 1 | before >> 63, word, word >> 1 | after << 63)
    };
    let index = thread.index() + row_words;
    let above = add_across(index - row_words);
    let beside = add_across(index);
    let below = add_across(index + row_words);

    let ones = add(above.low, beside.low, below.low);
    let twos = add(above.high, beside.high, below.high);
    // A cell stays if it has four neighbours, which with itself make five: 4 + 1, 4 + 2, or 2 + 2 + 1.
    let four_and_more = twos.high & (ones.low | ones.high | twos.low);
    let at_least_five = four_and_more | (ones.low & ones.high & twos.low);

    let cells = rows[index];
    next.set(cells & at_least_five);
    removed.add((cells & !at_least_five).count_ones());
}

/// A number from 0 to 3 for each of 64 cells.
struct TwoBits {
    low: u64,
    high: u64,
}

#[inline(always)]
fn add(a: u64, b: u64, c: u64) -> TwoBits {
    TwoBits {
        low: a ^ b ^ c,
        high: (a & b) | (c & (a ^ b)),
    }
}
