//! What AMD and NVIDIA have in common.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::vendor;
pub(crate) use super::vendor::{
    ballot, exit_thread, is_first_of, shared_bytes, wave_size, wave_sum,
};
use crate::Thread;
use crate::entry::{Entry, Geometry, run_thread};

/// The hardware keeps a block's state.
#[derive(Debug)]
pub(crate) struct Block;

impl Block {
    #[inline(always)]
    pub(crate) fn barrier(&self) {
        vendor::barrier();
    }

    #[inline(always)]
    pub(crate) fn shared_memory(&self) -> *mut u8 {
        vendor::shared_memory()
    }

    #[inline(always)]
    pub(crate) fn add(&self, slot: &AtomicU64, value: u64) {
        slot.fetch_add(value, Relaxed);
    }
}

/// Sums one bit position at a time, which is right whichever lanes `vote` reaches.
#[inline(always)]
pub(super) fn sum_by_votes(mut value: u32, vote: impl Fn(bool) -> u64) -> u64 {
    let (mut sum, mut bit) = (0, 0);
    loop {
        sum += u64::from(vote(value & 1 != 0).count_ones()) << bit;
        value >>= 1;
        bit += 1;
        if vote(value != 0) == 0 {
            return sum;
        }
    }
}

/// The body of every generated entry point.
///
/// # Safety
/// `words` are those of a `Call` to this kernel, launched with the geometry that they begin with.
#[inline(always)]
pub unsafe fn enter<Marker, K: Entry<Marker>>(words: *const u64) {
    // SAFETY: the caller's promise; the hardware gives each thread its own ids.
    unsafe {
        let geometry = words.cast::<Geometry>().read();
        run_thread::<Marker, K>(
            words,
            Thread::new(geometry, vendor::block_id(), vendor::thread_id(), &Block),
        );
    }
}
