//! What the threads of a block do together. The GPU's `Block` has the same methods, and their rules.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::check::{self, Question};
use super::turns::Seat;

/// What a thread knows of its block. In the quick copy of a kernel most of it is constant.
#[derive(Debug)]
pub(crate) struct Block {
    shared_memory: *mut u8,
    /// More than 1 only on the checking device.
    wave_size: u32,
    /// Null in a kernel whose threads never wait for each other.
    seat: *const Seat<'static>,
    /// Additions to one slot that are not yet in memory.
    pending: Cell<(*const AtomicU64, u64)>,
}

impl Block {
    /// For threads that share no memory and never wait.
    #[inline(always)]
    pub(crate) fn alone(wave_size: u32) -> Self {
        Self {
            shared_memory: ptr::null_mut(),
            wave_size,
            seat: ptr::null(),
            pending: Cell::new((ptr::null(), 0)),
        }
    }

    /// # Safety
    /// The seat outlives the block.
    #[inline(always)]
    pub(crate) unsafe fn seated(seat: &Seat, shared_memory: *mut u8, wave_size: u32) -> Self {
        Self {
            shared_memory,
            seat: ptr::from_ref(seat).cast(),
            ..Self::alone(wave_size)
        }
    }

    #[inline(always)]
    fn seat(&self) -> &Seat<'_> {
        // SAFETY: a seat outlives its block.
        unsafe { self.seat.as_ref() }.expect("a kernel that can wait has a team")
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn barrier(&self) {
        self.seat().wait();
    }

    /// With waves of one lane, the threads of a block run in the order of their numbers from each
    /// barrier to the next. `Partials` relies on that.
    #[inline(always)]
    pub(crate) fn wave_size(&self) -> u32 {
        self.wave_size
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn vote(&self, lanes: u64, condition: bool) -> u64 {
        if self.wave_size == 1 {
            return condition.into();
        }
        check::ask(self.seat(), lanes, Question::Vote(condition)).votes
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn shuffle(
        &self,
        lanes: u64,
        value: MaybeUninit<u32>,
        source: u32,
    ) -> MaybeUninit<u32> {
        if self.wave_size == 1 {
            return value;
        }
        check::ask(self.seat(), lanes, Question::Shuffle { value, source }).value
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn wave_barrier(&self, lanes: u64) {
        if self.wave_size > 1 {
            check::ask(self.seat(), lanes, Question::Barrier);
        }
    }

    #[inline(always)]
    pub(crate) fn shared_memory<T>(&self, offset: usize) -> *mut T {
        self.shared_memory.wrapping_add(offset).cast()
    }

    #[inline(always)]
    pub(crate) fn added_shared_memory<T>(&self, offset: usize) -> *mut T {
        self.shared_memory(offset)
    }

    #[inline(always)]
    pub(crate) fn add(&self, slot: &AtomicU64, value: u64) {
        if !ptr::eq(self.pending.get().0, slot) {
            self.flush();
        }
        self.pending.set((slot, self.pending.get().1 + value));
    }

    #[inline(always)]
    pub(crate) fn flush(&self) {
        let (slot, sum) = self.pending.replace((ptr::null(), 0));
        // SAFETY: a slot is in a buffer of the launch, which outlives the block.
        if let Some(slot) = unsafe { slot.as_ref() } {
            slot.fetch_add(sum, Relaxed);
        }
    }
}
