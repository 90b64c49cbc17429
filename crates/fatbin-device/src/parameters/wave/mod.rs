//! A wave, and its votes. `shuffles` passes values between its lanes, and `folds` builds on that.

mod folds;
mod shuffles;

use super::{Parameter, host_passes};
use crate::Thread;
use crate::backend::Block;
use crate::shape::{Meeting, Shape};

/// The threads that run in lockstep with this one: CUDA's warp, and HIP's wavefront. Each is a *lane*.
///
/// A wave has 32 or 64 lanes on AMD and NVIDIA, 8, 16 or 32 on Intel, and one on the CPU.
/// Code is right on all if it takes the number from [`size`](Self::size). Where a block does not fill its
/// last wave, only that wave's first [`lanes`](Self::lanes) exist, and every method here allows for that.
///
/// A kernel takes it as `Wave<'_>`, and then runs in whole blocks: see [`Thread::is_inside`].
///
/// All lanes of a wave must reach the same vote, shuffle, reduction, scan or barrier. If they do not, a
/// GPU gives arbitrary values or hangs, and the checking device reports the line.
///
/// ```
/// # use fatbin_device::atomic::{AtomicF32, Relaxed};
/// # use fatbin_device::{Thread, Wave, kernel};
/// #[kernel]
/// pub fn sum(thread: Thread, wave: Wave<'_>, values: &[f32], total: &AtomicF32) {
///     let mine: f32 = thread.portion(values.len()).map(|index| values[index]).sum();
///     let of_wave = wave.reduce(mine, |left, right| left + right);
///     if wave.lane() == 0 {
///         total.fetch_add(of_wave, Relaxed);
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Wave<'thread> {
    block: &'thread Block,
    index_in_block: u32,
    threads_in_block: u32,
    /// A power of two, and at most the hardware's.
    size: u32,
}

impl<'thread> Wave<'thread> {
    #[inline(always)]
    pub(super) fn of(thread: Thread<'thread>) -> Self {
        Self {
            block: thread.block,
            index_in_block: thread.index_in_block() as u32,
            threads_in_block: thread.threads_in_block(),
            size: thread.block.wave_size(),
        }
    }

    /// Cuts the wave into smaller ones of `SIZE` lanes, a power of two, and gives this thread's.
    ///
    /// A wave that is smaller already stays as it is. The parts need not reach the same calls.
    #[inline(always)]
    #[must_use]
    pub fn split<const SIZE: u32>(self) -> Self {
        const { assert!(SIZE.is_power_of_two(), "a wave's size is a power of two") };
        let size = self.size.min(SIZE);
        Self { size, ..self }
    }

    /// How many lanes a full wave has.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.size as usize
    }

    /// How many lanes this wave has.
    #[inline(always)]
    pub fn lanes(self) -> usize {
        // With a block of a fixed size, this test leaves a constant.
        if self.threads_in_block & (self.size - 1) == 0 {
            return self.size();
        }
        let first_thread = self.index_in_block & !(self.size - 1);
        self.size.min(self.threads_in_block - first_thread) as usize
    }

    /// This thread's number in the wave.
    #[inline(always)]
    pub fn lane(self) -> usize {
        self.lane_u32() as usize
    }

    #[inline(always)]
    fn lane_u32(self) -> u32 {
        self.index_in_block & (self.size - 1)
    }

    /// This wave's number in its block.
    #[inline(always)]
    pub fn index_in_block(self) -> usize {
        (self.index_in_block >> self.size.trailing_zeros()) as usize
    }

    /// How many waves a block has.
    #[inline(always)]
    pub fn count_in_block(self) -> usize {
        ((self.threads_in_block + self.size - 1) >> self.size.trailing_zeros()) as usize
    }

    /// The hardware's number for lane 0, which is not 0 in most parts of a split wave.
    #[inline(always)]
    fn first_in_hardware(self) -> u32 {
        self.index_in_block & (self.block.wave_size() - 1) & !(self.size - 1)
    }

    /// A bit for each of the hardware's lanes that this wave may have.
    #[inline(always)]
    fn in_hardware(self) -> u64 {
        (u64::MAX >> (64 - self.size)) << self.first_in_hardware()
    }

    /// A bit for each lane whose `condition` holds, with lane 0 as the lowest.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, condition: bool) -> u64 {
        // SAFETY: this thread is a lane of its own wave.
        let votes = unsafe { self.block.vote(self.in_hardware(), condition) };
        votes >> self.first_in_hardware()
    }

    /// How many of the lanes in `ballot` come before this one.
    #[inline(always)]
    pub fn count_before(self, ballot: u64) -> u32 {
        if self.size <= 32 {
            // A GPU takes two instructions for each on 64 bits.
            let before = (1_u32 << self.lane()) - 1;
            return (ballot as u32 & before).count_ones();
        }
        let before = (1_u64 << self.lane()) - 1;
        (ballot & before).count_ones()
    }

    /// Whether `condition` holds in any lane.
    #[inline(always)]
    #[track_caller]
    pub fn any(self, condition: bool) -> bool {
        self.ballot(condition) != 0
    }

    /// Whether `condition` holds in all lanes.
    #[inline(always)]
    #[track_caller]
    pub fn all(self, condition: bool) -> bool {
        !self.any(!condition)
    }

    /// Waits until every lane is here, and makes their writes visible to each other.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(self) {
        // SAFETY: this thread is a lane of its own wave.
        unsafe { self.block.wave_barrier(self.in_hardware()) }
    }
}

// SAFETY: it takes no words and gives no access to memory.
unsafe impl Parameter for Wave<'_> {
    const SHAPE: Shape = Shape::meeting(Meeting::Wave);
    type InKernel<'thread> = Wave<'thread>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        _: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        Wave::of(thread)
    }

    host_passes!((), |(), _| {});
}
