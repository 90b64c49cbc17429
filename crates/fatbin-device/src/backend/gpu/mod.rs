//! A thread on a GPU. Nothing here may depend on the processor: rustc runs once per vendor.

mod primitives;
mod routines;
mod wave;

use core::panic::{Location, PanicInfo};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) use primitives::{is_first_of, update_f32, update_f64, wave_size};
pub(crate) use wave::{ballot, wave_sum};

use crate::Thread;
use crate::entry::{Entry, Geometry, run_thread};

/// The hardware keeps a block's state.
#[derive(Debug)]
pub(crate) struct Block;

impl Block {
    #[inline(always)]
    pub(crate) fn barrier(&self) {
        primitives::barrier();
    }

    /// Room for a `T`. The stage lays the arrays out, so the offset is of no use here.
    #[inline(always)]
    pub(crate) fn shared_memory<T>(&self, _offset: usize) -> *mut T {
        // SAFETY: the size is a constant.
        unsafe { primitives::shared_memory(size_of::<T>()) }.cast()
    }

    #[inline(always)]
    pub(crate) fn add(&self, slot: &AtomicU64, value: u64) {
        slot.fetch_add(value, Relaxed);
    }
}

/// The body of every kernel.
///
/// # Safety
/// `words` are those of a `Call` to this kernel, launched with the geometry that they begin with.
#[inline(always)]
pub unsafe fn enter<K: Entry>(words: *const u64) {
    use primitives::{block_id, thread_id};

    // SAFETY: the words of every call begin with a geometry.
    let geometry = unsafe { words.cast::<Geometry>().read() };
    let block = [block_id(0), block_id(1), block_id(2)];
    let in_block = [thread_id(0), thread_id(1), thread_id(2)];
    let thread = Thread::new(geometry, block, in_block, &Block);
    // SAFETY: the words are this kernel's, and the hardware gives each thread ids of its own.
    unsafe { run_thread::<K>(words, thread) }
}

/// The message is left alone: to touch it would pull `core::fmt` into every kernel.
#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    primitives::panic_at(info.location().unwrap_or(Location::caller()))
}
