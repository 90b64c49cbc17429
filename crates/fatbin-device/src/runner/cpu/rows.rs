//! Runs a kernel without barriers as loops along x, in a form that the compiler can vectorise.

use core::hint::assert_unchecked;
use core::mem::MaybeUninit;
use core::ops::Range;

use super::Job;
use crate::Thread;
use crate::backend::Block;
use crate::entry::Entry;
use crate::geometry::Geometry;
use crate::shape::MAX_WORDS;

/// One loop runs the threads of neighbouring blocks, up to this many. A vectorised loop has a slow
/// start and end, but if it were longer, a block's next row would not find its data in the cache.
const LOOP_THREADS: u32 = 1024;

/// Threads that differ only in x.
struct Row<'job> {
    words: *const u64,
    geometry: Geometry,
    block: &'job Block,
    /// `[y, z]` of the blocks in the part, of the threads in them, and of the threads in the part.
    block_in_part: [u32; 2],
    in_block: [u32; 2],
    in_part: [u32; 2],
}

/// # Safety
/// The job is one of `K`, which has no barrier.
#[inline(always)]
pub unsafe fn run<K: Entry>(mut job: Job) {
    // The compiler can see that no store of the kernel changes this copy.
    let mut words = MaybeUninit::<[u64; MAX_WORDS]>::uninit();
    let words = words.as_mut_ptr().cast::<u64>();
    // SAFETY: a call to `K` has this many words, and no kernel has more than `MAX_WORDS`.
    unsafe { words.copy_from_nonoverlapping(job.words, K::SHAPE.words) };

    let block = Block::alone(1);
    let mut geometry = job.geometry;
    geometry.block_size = K::BLOCK.unwrap_or(geometry.block_size);
    let [width, height, depth] = geometry.block_size;
    let [end_x, end_y, end_z] = match K::SHAPE.runs_whole_blocks() {
        true => [u32::MAX; 3],
        false => geometry.part_threads,
    };
    while let Some(([block_x, block_y, block_z], count)) = job.take_neighbours(LOOP_THREADS / width)
    {
        let xs = block_x * width..end_x.min((block_x + count) * width);
        let (first_y, first_z) = (block_y * height, block_z * depth);
        for z in 0..depth.min(end_z - first_z) {
            for y in 0..height.min(end_y - first_y) {
                let row = Row {
                    words,
                    geometry,
                    block: &block,
                    block_in_part: [block_y, block_z],
                    in_block: [y, z],
                    in_part: [first_y + y, first_z + z],
                };
                // SAFETY: these threads are of blocks that were taken from the job, and are inside
                // the launch unless the kernel runs whole blocks.
                unsafe { row.run::<K>(xs.clone()) }
            }
        }
    }
    block.flush();
}

impl Row<'_> {
    /// # Safety
    /// The words are those of a call to `K`, which is to run each of these threads, and only here.
    #[inline(always)]
    unsafe fn run<K: Entry>(&self, xs: Range<u32>) {
        if const { !matches!(K::BLOCK, Some([_, height, _]) if height > 1) } {
            // SAFETY: no thread is said to have neighbours.
            return unsafe { self.run_each::<K, false>(xs) };
        }
        // A kernel on a grid mostly tests for its edges, and only without those branches can the loop
        // be vectorised. That is worth one more copy of the kernel.
        let first_x = self.geometry.first_thread(0);
        let last_in_part = self.geometry.threads[0] - 1 - first_x;
        let start = xs.start.max(u32::from(first_x == 0));
        let end = last_in_part.clamp(start as usize, xs.end as usize) as u32;
        for (is_inner, xs) in [
            (false, xs.start..start),
            (true, start..end),
            (false, end..xs.end),
        ] {
            // SAFETY: the inner threads are after the launch's first along x, and before its last.
            unsafe {
                match is_inner {
                    true => self.run_each::<K, true>(xs),
                    false => self.run_each::<K, false>(xs),
                }
            }
        }
    }

    /// # Safety
    /// As for `run`. If `HAVE_NEIGHBOURS`, the launch has a thread on either side of each.
    #[inline(always)]
    unsafe fn run_each<K: Entry, const HAVE_NEIGHBOURS: bool>(&self, xs: Range<u32>) {
        let width = self.geometry.block_size[0].max(1);
        let with_x = |x, [y, z]: [u32; 2]| [x, y, z];
        for x in xs {
            let thread = Thread::at::<K>(
                self.geometry,
                with_x(x / width, self.block_in_part),
                with_x(x % width, self.in_block),
                with_x(x, self.in_part),
                self.block,
            );
            // SAFETY: only threads that are to run are given, and each only once.
            unsafe {
                if const { !K::SHAPE.runs_whole_blocks() } {
                    assert_unchecked(thread.is_inside());
                }
                if HAVE_NEIGHBOURS {
                    assert_unchecked(0 < thread.position()[0]);
                    assert_unchecked(thread.position()[0] + 1 < thread.threads()[0]);
                }
                K::run(self.words, thread);
            }
        }
    }
}
