//! The blocks that one call of `run_blocks` is to run.

use core::ops::Range;

use crate::Thread;
use crate::backend::Block;
use crate::backend::positions::{Position, positions, threads_in};
use crate::backend::turns::Team;
use crate::entry::{Entry, run_thread};
use crate::geometry::Geometry;
use crate::shape::Shape;

#[derive(Debug)]
pub struct Job {
    pub words: *const u64,
    pub geometry: Geometry,
    pub shape: Shape,
    pub shared_bytes: usize,
    blocks: Range<usize>,
    general_copy: unsafe fn(&Job, Position, Position, &Block),
}

impl Job {
    /// # Safety
    /// As for `run_blocks`. The call outlives the job.
    #[inline]
    pub unsafe fn new<K: Entry>(
        words: *const u64,
        shared_bytes: usize,
        blocks: Range<usize>,
    ) -> Self {
        Self {
            words,
            // SAFETY: every call begins with a geometry.
            geometry: unsafe { words.cast::<Geometry>().read() },
            shape: K::SHAPE,
            shared_bytes,
            blocks,
            general_copy: general_copy::<K>,
        }
    }

    /// The blocks to run, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Position> + use<> {
        positions(self.blocks.clone(), self.blocks_in_part())
    }

    /// Takes up to `most` blocks that lie side by side along x. Gives the first, and their number.
    pub fn take_neighbours(&mut self, most: u32) -> Option<(Position, u32)> {
        let first = self.blocks().next()?;
        let in_row = self.blocks_in_part()[0] - first[0];
        let count = self.blocks.len().min(most.min(in_row) as usize);
        self.blocks.start += count;
        Some((first, count as u32))
    }

    fn blocks_in_part(&self) -> [u32; 3] {
        let Geometry {
            part_threads,
            block_size,
            ..
        } = self.geometry;
        [0, 1, 2].map(|axis| part_threads[axis].div_ceil(block_size[axis]))
    }

    /// The threads of a block, in order.
    pub fn threads(&self) -> impl Iterator<Item = Position> + use<> {
        positions(0..self.threads_in_block(), self.geometry.block_size)
    }

    pub fn threads_in_block(&self) -> usize {
        threads_in(self.geometry.block_size)
    }

    /// Has `team` run each of the blocks.
    pub fn run_in(&self, team: &mut Team) {
        for block in self.blocks() {
            team.run_block(block);
        }
    }

    /// Runs a thread in the general copy of the kernel.
    ///
    /// # Safety
    /// The positions are among this job's, no thread runs twice, and `block` has the job's shared memory.
    pub unsafe fn run_thread(&self, block_in_part: Position, in_block: Position, block: &Block) {
        // SAFETY: the function is that of the job's kernel, and the thread is one of the job's.
        unsafe { (self.general_copy)(self, block_in_part, in_block, block) }
    }
}

/// # Safety
/// As for [`Job::run_thread`], with a job of `K`.
unsafe fn general_copy<K: Entry>(
    job: &Job,
    block_in_part: Position,
    in_block: Position,
    block: &Block,
) {
    let thread = Thread::new::<K>(job.geometry, block_in_part, in_block, block);
    // SAFETY: the words are those of a call to `K`, and no other thread has this position.
    unsafe { run_thread::<K>(job.words, thread) }
}
