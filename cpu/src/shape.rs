//! The size of a grid, and its limits.

use cells_gpu::Chunk;

pub const MAX_WIDTH: usize = 1 << 36;
const MAX_HEIGHT: usize = 1 << 32;
pub const MAX_CELLS: usize = 1 << 40;
pub const LIMITS: &str = "2^40 cells, 2^36 columns and 2^32 rows";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
}

impl Shape {
    /// Chunks per row.
    pub fn pitch(self) -> usize {
        self.width.div_ceil(Chunk::CELLS)
    }

    pub fn is_within_limits(self) -> bool {
        self.width <= MAX_WIDTH
            && self.height <= MAX_HEIGHT
            && self.width.saturating_mul(self.height) <= MAX_CELLS
    }
}
