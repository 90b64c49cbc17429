//! What the threads of a block do together. The CPU's `Block` has the same methods.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::primitives;
use crate::shape::{SHARED_ALIGN, Shape};

/// The hardware keeps a block's state, so this is a constant of the kernel.
#[derive(Debug)]
pub(crate) struct Block {
    declared_shared_bytes: usize,
}

impl Block {
    pub(crate) const fn of(shape: Shape) -> Self {
        Self {
            declared_shared_bytes: shape.declared_shared_bytes(),
        }
    }

    #[inline(always)]
    pub(crate) fn barrier(&self) {
        primitives::barrier();
    }

    #[inline(always)]
    pub(crate) fn wave_size(&self) -> u32 {
        primitives::wave_size()
    }

    /// # Safety
    /// This thread is one of `lanes`.
    #[inline(always)]
    pub(crate) unsafe fn vote(&self, lanes: u64, condition: bool) -> u64 {
        // SAFETY: this thread is one of `lanes`.
        lanes & unsafe { primitives::vote(lanes, condition) }
    }

    /// # Safety
    /// This thread is one of `lanes`, and so is `source`.
    #[inline(always)]
    pub(crate) unsafe fn shuffle(
        &self,
        lanes: u64,
        value: MaybeUninit<u32>,
        source: u32,
    ) -> MaybeUninit<u32> {
        // SAFETY: this thread is one of `lanes`.
        unsafe { primitives::shuffle(lanes, value, source) }
    }

    /// A `shuffle` from `lane ^ distance`. The CPU has no quicker way, and so lacks this method.
    ///
    /// # Safety
    /// This thread is `lane`, and both lanes are among `lanes`.
    #[inline(always)]
    pub(crate) unsafe fn exchange(
        &self,
        lanes: u64,
        value: MaybeUninit<u32>,
        lane: u32,
        distance: u32,
    ) -> MaybeUninit<u32> {
        // SAFETY: this thread is one of `lanes`.
        unsafe { primitives::exchange(lanes, value, lane, distance) }
    }

    /// # Safety
    /// This thread is one of `lanes`.
    #[inline(always)]
    pub(crate) unsafe fn wave_barrier(&self, lanes: u64) {
        // SAFETY: this thread is one of `lanes`.
        unsafe { primitives::wave_barrier(lanes) }
    }

    /// The `T` at `offset` in the block's shared memory.
    #[inline(always)]
    pub(crate) fn shared_memory<T>(&self, offset: usize) -> *mut T {
        if offset < self.declared_shared_bytes {
            // SAFETY: the size is a constant. The stage finds a place for it.
            unsafe { primitives::shared_memory(size_of::<T>()) }.cast()
        } else {
            self.added_shared_memory(offset)
        }
    }

    /// The same for an array whose length the launch has chosen.
    #[inline(always)]
    pub(crate) fn added_shared_memory<T>(&self, offset: usize) -> *mut T {
        let offset = (offset - self.declared_shared_bytes) as u32 as usize;
        // The offset is a multiple of this already, but the compiler must see it to merge accesses.
        let offset = offset & !(SHARED_ALIGN - 1);
        let start = primitives::added_shared_memory();
        start.wrapping_add(offset).cast()
    }

    #[inline(always)]
    pub(crate) fn add(&self, slot: &AtomicU64, value: u64) {
        slot.fetch_add(value, Relaxed);
    }
}
