//! Runs a block's threads one after another, or as coroutines that take turns if they may meet at a barrier.

mod stacks;
mod turns;

use core::cell::Cell;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Thread;
use crate::call::Kernel;
use crate::entry::{Entry, Geometry, SHARED_ALIGN, run_thread};
use stacks::Loan;
use turns::{Barrier, Team};

#[derive(Debug)]
pub(crate) struct Block {
    shared_memory: *mut u8,
    barrier: Barrier,
    /// Additions to one slot that are not yet in memory.
    pending: Cell<(*const AtomicU64, u64)>,
}

impl Block {
    #[track_caller]
    pub(crate) fn barrier(&self) {
        self.barrier.wait();
    }

    #[inline(always)]
    pub(crate) fn shared_memory<T>(&self, offset: usize) -> *mut T {
        self.shared_memory.wrapping_add(offset).cast()
    }

    #[inline(always)]
    pub(crate) fn add(&self, slot: &AtomicU64, value: u64) {
        if !ptr::eq(self.pending.get().0, slot) {
            self.flush();
        }
        self.pending.set((slot, self.pending.get().1 + value));
    }

    #[inline(always)]
    fn flush(&self) {
        let (slot, sum) = self.pending.replace((ptr::null(), 0));
        // SAFETY: a slot is in a buffer of the launch, which outlives the block.
        if let Some(slot) = unsafe { slot.as_ref() } {
            slot.fetch_add(sum, Relaxed);
        }
    }
}

#[inline(always)]
pub(crate) fn wave_size() -> u32 {
    1
}

#[inline(always)]
pub(crate) fn ballot(condition: bool) -> u64 {
    condition.into()
}

#[inline(always)]
pub(crate) fn is_first_of(_lanes: u64) -> bool {
    true
}

#[inline(always)]
pub(crate) fn wave_sum(value: u32) -> Option<u64> {
    Some(value.into())
}

/// Runs `blocks` of a part, numbered along x first, with the widest vector instructions that pay on this CPU.
///
/// # Safety
/// `words` are those of a `Call` to `kernel` with its buffers in host memory, and no block runs twice.
pub unsafe fn run_blocks<K: Entry>(kernel: &Kernel, words: *const u64, blocks: Range<usize>) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi2,fma,popcnt")]
        unsafe fn with_avx2<K: Entry>(kernel: &Kernel, words: *const u64, blocks: Range<usize>) {
            // SAFETY: the caller's promise.
            unsafe { run_each_block::<K>(kernel, words, blocks) }
        }

        if has!("avx2") && has!("bmi2") && has!("fma") && has!("popcnt") {
            // SAFETY: the caller's promise, and the CPU has these features.
            return unsafe { with_avx2::<K>(kernel, words, blocks) };
        }
    }
    // SAFETY: the caller's promise.
    unsafe { run_each_block::<K>(kernel, words, blocks) }
}

#[inline(always)]
unsafe fn run_each_block<K: Entry>(kernel: &Kernel, words: *const u64, blocks: Range<usize>) {
    // SAFETY: every call begins with a geometry.
    let geometry = unsafe { words.cast::<Geometry>().read() };
    let [width, height, depth] = geometry.block_size;
    let [across, down] =
        [0, 1].map(|axis| geometry.part_threads[axis].div_ceil(geometry.block_size[axis]) as usize);
    let mut shared_memory = std::vec![0_u128; kernel.shared_bytes / SHARED_ALIGN];
    let block = Block {
        shared_memory: shared_memory.as_mut_ptr().cast(),
        barrier: Barrier::new(),
        pending: Cell::new((ptr::null(), 0)),
    };
    let mut loan = K::COOPERATES.then(|| Loan::take((width * height * depth) as usize));
    for index in blocks {
        let block_in_part =
            [index % across, index / across % down, index / across / down].map(|id| id as u32);
        let mut stacks = loan.iter_mut().flat_map(Loan::stacks);
        let mut team = Team::new(&block.barrier);
        for z in 0..depth {
            for y in 0..height {
                for x in 0..width {
                    let thread = Thread::new(geometry, block_in_part, [x, y, z], &block);
                    if K::COOPERATES {
                        let stack = stacks.next().expect("the loan has one for each thread");
                        // SAFETY: the caller's promise; the team is used up below, and the thread's
                        // barrier is that of `block`.
                        unsafe { team.add(stack, move || run_thread::<K>(words, thread)) }
                    } else {
                        // SAFETY: the caller's promise.
                        unsafe { run_thread::<K>(words, thread) }
                    }
                }
            }
        }
        if K::COOPERATES {
            team.run();
        }
        block.flush();
    }
}
