//! Tells each tile the total of all earlier ones, within one launch.
//!
//! This is Merrill and Garland's [decoupled look-back](https://research.nvidia.com/publication/2016-03_single-pass-parallel-prefix-scan-decoupled-look-back).
//! A block posts its tile's total on a [`Board`]. It then goes back through the earlier tiles' totals
//! until it finds one that includes all before it, and posts such a total of its own.
//!
//! No device promises that those tiles' blocks will ever run while this one waits. So it waits for a
//! bounded time, and then works out the missing totals from the input.

mod board;

use bytemuck::Pod;
use fatbin_device::{Partials, Plain, Scanned, Shared, Slot, Thread, Wave};

use crate::Operation;
pub use board::Board;
use board::stage;

/// How the blocks of a launch take their tiles, and wait for each other.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Schedule {
    pub tiles: usize,
    /// How often a block may look in vain, before it stops waiting for good.
    pub patience: u32,
    /// If this is not 0, the tiles are taken from last to first, so that waiting is of no use.
    pub is_reversed: u32,
}

impl Schedule {
    /// The number of this block's tile. All its threads must call this, once.
    #[inline(always)]
    pub fn take_tile(self, thread: Thread, board: Board, ticket: Shared<Slot<usize>>) -> usize {
        let mut turn = thread.block_position()[0];
        // A GPU starts its blocks in order, or nearly so. Each core of a CPU starts far from the
        // others, and would have to work out all the tiles between.
        if thread.wave_size() == 1 {
            if thread.index_in_block() == 0 {
                ticket.set(board.take_ticket());
            }
            ticket.barrier();
            turn = ticket.get();
        }
        match self.is_reversed {
            0 => turn,
            _ => self.tiles - 1 - turn,
        }
    }
}

/// One block's look-back.
pub struct LookBack<'a, O, Term> {
    pub wave: Wave<'a>,
    pub board: Board<'a>,
    pub patience: u32,
    pub tile: usize,
    pub tile_len: usize,
    pub operation: O,
    /// What the input's element at an index adds to a total.
    pub term: Term,
}

impl<T: Plain + Pod, O: Operation<T>, Term: Fn(usize) -> T> LookBack<'_, O, Term> {
    /// The total of all elements before this wave's part, given the total of that part.
    ///
    /// All threads of the block must call this.
    #[inline(always)]
    pub fn before_part(
        self,
        of_part: T,
        mut partials: Shared<Partials<T>>,
        before_tile: Shared<Slot<T>>,
    ) -> T {
        let combine = |earlier, later| self.operation.combine(earlier, later);
        let is_last_lane = self.wave.lane() == self.wave.size() - 1;
        let share = if is_last_lane { of_part } else { O::IDENTITY };
        let Scanned { prefix, total } = partials.exclusive_scan(share, O::IDENTITY, combine);

        if self.wave.index_in_block() == 0 {
            self.post(self.tile, stage::OWN_TOTAL, total);
            let before = self.before_tile();
            self.post(self.tile, stage::RUNNING_TOTAL, combine(before, total));
            if is_last_lane {
                before_tile.set(before);
            }
        }
        before_tile.barrier();
        combine(before_tile.get(), prefix)
    }

    /// Goes back a window at a time, in which each lane looks at one tile.
    #[inline(always)]
    fn before_tile(&self) -> T {
        let wave = self.wave;
        let mut patience = self.patience;
        let mut before = O::IDENTITY;
        let mut window_end = self.tile;
        loop {
            let (stage, mut value) = match (window_end + wave.lane()).checked_sub(wave.size()) {
                Some(earlier_tile) => self.board.read(earlier_tile),
                None => (stage::RUNNING_TOTAL, O::IDENTITY),
            };
            // The last running total stands for all the lanes before it.
            let complete = wave.ballot(stage == stage::RUNNING_TOTAL);
            let is_needed = wave.lane() as u32 >= complete.checked_ilog2().unwrap_or(0);
            let mut late = wave.ballot(is_needed && stage == stage::NOTHING);
            if late != 0 && patience > 0 {
                patience -= 1;
                continue;
            }
            while let Some(lane) = late.checked_ilog2() {
                let total = self.stand_in_for(window_end + lane as usize - wave.size());
                if wave.lane() == lane as usize {
                    value = total;
                }
                late ^= 1 << lane;
            }

            let of_window = self.fold(if is_needed { value } else { O::IDENTITY });
            before = self.operation.combine(of_window, before);
            if complete != 0 {
                return before;
            }
            window_end -= wave.size();
        }
    }

    /// Works out a late tile's total, and posts it. This is rare, so it spares registers, not time.
    #[inline(always)]
    fn stand_in_for(&self, tile: usize) -> T {
        let mut total = O::IDENTITY;
        let mut row = tile * self.tile_len;
        while row < (tile + 1) * self.tile_len {
            let of_row = self.fold((self.term)(row + self.wave.lane()));
            total = self.operation.combine(total, of_row);
            row += self.wave.size();
        }
        self.post(tile, stage::STAND_IN, total);
        total
    }

    /// Combines the lanes' values in their order.
    #[inline(always)]
    fn fold(&self, value: T) -> T {
        let combine = |earlier, later| self.operation.combine(earlier, later);
        let running_total = self.wave.inclusive_scan(value, combine);
        self.wave.shuffle(running_total, self.wave.size() - 1)
    }

    #[inline(always)]
    fn post(&self, tile: usize, stage: u32, value: T) {
        if self.wave.lane() == 0 {
            self.board.post(tile, stage, value);
        }
    }
}
