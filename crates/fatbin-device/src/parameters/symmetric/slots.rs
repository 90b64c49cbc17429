//! `get` and `put`, by a thread and by a block.

use core::ops::Range;

use super::Symmetric;
use crate::backend::{IS_GPU, racy};
use crate::{Aligned, Block, Plain, Slot, Thread};

/// The most that a GPU's thread moves with one instruction.
type Wide = Aligned<[u32; 4]>;

impl<'thread, T: Plain> Symmetric<'thread, Slot<T>> {
    /// All the slots of `rank`.
    #[inline(always)]
    #[track_caller]
    pub fn slots(&self, rank: usize) -> &'thread [Slot<T>] {
        self.elements_of(rank)
    }

    /// Reads one element of `rank`.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, rank: usize, index: usize) -> T {
        self.slots(rank)[index].get()
    }

    /// Writes one element of `rank`.
    #[inline(always)]
    #[track_caller]
    pub fn put(&self, rank: usize, index: usize, value: T) {
        self.slots(rank)[index].set(value);
    }

    /// Has the whole block fill `to` with the elements of `rank` from `start` on.
    ///
    /// All its threads must call this with the same arguments, and it ends with their barrier. It is quickest if both
    /// sides begin at a multiple of 16 bytes, and take 16 KiB or more.
    ///
    /// # Panics
    /// If the rank has too few elements.
    #[inline(always)]
    #[track_caller]
    pub fn get_by_block(&self, block: Block<'_>, rank: usize, start: usize, to: &[Slot<T>]) {
        let from = &self.slots(rank)[start..][..to.len()];
        if IS_GPU {
            // SAFETY: both are so many slots.
            unsafe { copy_on_gpu(self.thread, values_of(to), values_of(from), to.len()) };
        } else {
            for index in run_of(self.thread, to.len()) {
                to[index].set(from[index].get());
            }
        }
        block.barrier();
    }

    /// Has the whole block write `from` to the elements of `rank` from `start` on. See [`Self::get_by_block`].
    #[inline(always)]
    #[track_caller]
    pub fn put_by_block(&self, block: Block<'_>, rank: usize, start: usize, from: &[T]) {
        let to = &self.slots(rank)[start..][..from.len()];
        if IS_GPU {
            // SAFETY: one is so many slots, and nothing writes the other.
            unsafe { copy_on_gpu(self.thread, values_of(to), from.as_ptr(), from.len()) };
        } else {
            for index in run_of(self.thread, from.len()) {
                to[index].set(from[index]);
            }
        }
        block.barrier();
    }
}

/// This thread's share of `len` indices on the CPU, where a block's threads take turns on one core.
#[inline(always)]
fn run_of(thread: Thread<'_>, len: usize) -> Range<usize> {
    let run_len = len.div_ceil(thread.threads_in_block() as usize);
    let start = thread.index_in_block() * run_len;
    start..len.min(start + run_len)
}

/// A slot is a cell, so it may be written through this.
#[inline(always)]
fn values_of<T>(slots: &[Slot<T>]) -> *mut T {
    slots.as_ptr().cast_mut().cast()
}

/// Does this thread's share of its block's copy.
///
/// # Safety
/// Both have `len` elements, and whatever writes them goes through `racy`.
#[inline(always)]
unsafe fn copy_on_gpu<T: Plain>(thread: Thread<'_>, to: *mut T, from: *const T, len: usize) {
    let threads = thread.threads_in_block() as usize;
    let place = thread.index_in_block();
    let wide_to = to.cast::<Wide>();
    let wide_from = from.cast::<Wide>();
    let mut done = 0;
    if wide_to.is_aligned() && wide_from.is_aligned() && size_of::<T>() > 0 {
        let wide_len = len * size_of::<T>() / size_of::<Wide>();
        // SAFETY: those bytes are within both, and on a GPU accesses of any sizes may race.
        unsafe { copy_interleaved(place, threads, wide_to, wide_from, wide_len) };
        // An element that this has cut in two is copied again.
        done = wide_len * size_of::<Wide>() / size_of::<T>();
    }
    // SAFETY: these are the rest of both.
    unsafe { copy_interleaved(place, threads, to.add(done), from.add(done), len - done) };
}

/// Copies every element whose index is `place` more than a multiple of `threads`.
///
/// # Safety
/// As for [`copy_on_gpu`].
#[inline(always)]
unsafe fn copy_interleaved<T>(
    place: usize,
    threads: usize,
    to: *mut T,
    from: *const T,
    len: usize,
) {
    let mut index = place;
    // No load may move above a store that might change it, so four are written first, to be under way together.
    while index + 3 * threads < len {
        // SAFETY: the last of the four is below `len`.
        unsafe {
            let first = racy::read(from.add(index));
            let second = racy::read(from.add(index + threads));
            let third = racy::read(from.add(index + 2 * threads));
            let fourth = racy::read(from.add(index + 3 * threads));
            racy::write(to.add(index), first);
            racy::write(to.add(index + threads), second);
            racy::write(to.add(index + 2 * threads), third);
            racy::write(to.add(index + 3 * threads), fourth);
        }
        index += 4 * threads;
    }
    while index < len {
        // SAFETY: the index is below `len`.
        unsafe { racy::write(to.add(index), racy::read(from.add(index))) };
        index += threads;
    }
}
