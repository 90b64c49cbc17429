use core::cell::UnsafeCell;
use core::fmt;
use core::mem::MaybeUninit;

use crate::Plain;
use crate::backend::racy;
use crate::shareable::sealed;

/// A place for a [`Plain`] value that any thread may read and write, at the cost of an ordinary load
/// or store.
///
/// As `Shared<[Slot<T>; N]>` it is a block's shared memory, and as `&[Slot<T>]` a buffer to scatter
/// writes into.
///
/// ```
/// # use fatbin_device::{Slot, Thread, kernel};
/// #[kernel]
/// pub fn permute(thread: Thread, values: &[f32], places: &[u32], permuted: &[Slot<f32>]) {
///     let index = thread.index();
///     permuted[places[index] as usize].set(values[index]);
/// }
/// ```
///
/// # Races
/// Two threads *race* if one writes a slot that the other reads or writes, with no barrier between
/// them. The slot then holds an arbitrary value, or the read gives one. That is a wrong number and
/// never undefined behaviour, since any bytes are a `T`. The checking device reports races.
// It must not be `Sync`: on the CPU, `racy` relies on a block's slots staying on one core.
#[repr(transparent)]
pub struct Slot<T>(UnsafeCell<MaybeUninit<T>>);

impl<T: Plain> Slot<T> {
    /// Reads the value. In shared memory it is arbitrary until a thread has set it.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        // SAFETY: the field is private, so no access bypasses `racy`; any bytes are a `T`.
        unsafe { racy::read(self.0.get().cast()) }
    }

    /// Replaces the value.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        // SAFETY: the field is private, so no access bypasses `racy`.
        unsafe { racy::write(self.0.get().cast(), value) }
    }
}

impl<T: Plain + fmt::Debug> fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Slot").field(&self.get()).finish()
    }
}

// SAFETY: a slot allows races, and bytes that were never set.
unsafe impl<T: Plain> sealed::Sealed for Slot<T> {
    #[inline(always)]
    fn is_zeroed() -> bool {
        false
    }
}
