//! Turns runs of `@` and `.` into bits.

use std::collections::TryReserveError;

use cells_gpu::Chunk;
use wide::u8x16;

#[derive(Default)]
pub struct Bits {
    pub chunks: Vec<Chunk>,
    /// The cells after the last whole chunk.
    partial: u128,
    partial_len: usize,
}

impl Bits {
    /// Appends the cells that `text` begins with, and gives their number.
    pub fn append(&mut self, text: &[u8]) -> Result<usize, TryReserveError> {
        self.chunks.try_reserve(text.len() / Chunk::CELLS + 2)?;
        let (blocks, tail) = text.as_chunks::<{ Chunk::CELLS }>();
        for (index, block) in blocks.iter().enumerate() {
            let count = self.append_block(block);
            if count < Chunk::CELLS {
                return Ok(index * Chunk::CELLS + count);
            }
        }
        let mut padded = [0; Chunk::CELLS];
        padded[..tail.len()].copy_from_slice(tail);
        Ok(blocks.len() * Chunk::CELLS + self.append_block(&padded))
    }

    #[inline(always)]
    fn append_block(&mut self, block: &[u8; Chunk::CELLS]) -> usize {
        let (lanes, _) = block.as_chunks::<16>();
        let lanes = lanes.iter().map(|&lane| u8x16::from(lane));
        let is_filled = |lane: u8x16| lane.simd_eq(u8x16::splat(b'@'));
        let is_cell = |lane: u8x16| is_filled(lane) | lane.simd_eq(u8x16::splat(b'.'));
        let bits = |test: &dyn Fn(u8x16) -> u8x16| {
            lanes.clone().rfold(0, |bits, lane| {
                bits << 16 | u128::from(test(lane).to_bitmask())
            })
        };

        let mut filled = bits(&is_filled);
        let mut count = Chunk::CELLS;
        let cells = lanes.clone().map(is_cell);
        let cells_in_every_lane = cells.fold(u8x16::splat(!0), |all, lane| all & lane);
        if !cells_in_every_lane.all() {
            count = bits(&is_cell).trailing_ones() as usize;
            filled &= (1 << count) - 1;
        }
        if self.partial_len == 0 && count == Chunk::CELLS {
            self.push(filled);
            return count;
        }
        self.partial |= filled << self.partial_len;
        self.partial_len += count;
        if self.partial_len >= Chunk::CELLS {
            self.push(self.partial);
            self.partial_len -= Chunk::CELLS;
            self.partial = filled >> (count - self.partial_len);
        }
        count
    }

    /// Fills the row's last chunk with empty cells.
    pub fn end_row(&mut self) {
        if self.partial_len > 0 {
            self.push(self.partial);
            self.partial = 0;
            self.partial_len = 0;
        }
    }

    #[inline(always)]
    fn push(&mut self, cells: u128) {
        let words = [0, 32, 64, 96].map(|shift| (cells >> shift) as u32);
        self.chunks.push(Chunk(words));
    }
}
