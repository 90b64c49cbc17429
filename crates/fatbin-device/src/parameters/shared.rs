use core::ops::Deref;

use super::{Parameter, host_passes};
use crate::atomic::{AtomicU32, Relaxed};
use crate::backend::racy;
use crate::shape::{Shape, check_shared_alignment};
use crate::shareable::Shareable;
use crate::{Plain, Slot, Thread};

/// Fast memory that the threads of one block share.
///
/// | It holds | Such as | And starts as |
/// |---|---|---|
/// | [`Slot`]s of any [`Plain`] type | `Shared<[[Slot<f32>; 33]; 32]>` | arbitrary values, at no cost |
/// | [atomics](crate::atomic) | `Shared<[AtomicU32; 256]>` | zeros, at the cost of a barrier |
/// | a slice of either, whose length the host passes | `Shared<[Slot<f32>]>` | the same |
/// | [`Partials`](crate::Partials), to reduce and scan across the block | `Shared<Partials<u32>>` | |
///
/// A forgotten [`barrier`](Self::barrier) gives a wrong number and never undefined behaviour. A kernel
/// may take several, up to what the device has: 48 KiB on all, and `Device::limits` tells
/// the rest. It then runs in whole blocks: see [`Thread::is_inside`].
///
/// ```
/// # use fatbin_device::{Output, Shared, Slot, Thread, kernel};
/// #[kernel(block = [256])]
/// pub fn reverse(thread: Thread, tile: Shared<[Slot<u32>; 256]>, mut values: Output<u32>) {
///     let place = thread.index_in_block();
///     tile[place].set(values.get_mut().map_or(0, |value| *value));
///     tile.barrier();
///     values.set(tile[255 - place].get());
/// }
/// ```
#[derive(Debug)]
pub struct Shared<'thread, T: ?Sized> {
    pub(super) memory: &'thread T,
    pub(super) thread: Thread<'thread>,
    /// Which of their two halves `Partials` use next.
    pub(super) half: usize,
}

impl<T: ?Sized> Shared<'_, T> {
    /// The same as [`Block::barrier`](crate::Block::barrier).
    ///
    /// # Panics
    /// On the CPU, unless all threads of the block reach this call.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(&self) {
        self.thread.block.barrier();
    }
}

impl<'thread, T: Plain> Shared<'thread, [Slot<T>]> {
    /// Hands the memory to the kernel's next phase, as slots of another type: as many as fit, with
    /// arbitrary values. It holds a barrier, so all threads of the block must reach it.
    ///
    /// ```
    /// # use fatbin_device::{Shared, Slot, Thread, kernel};
    /// #[kernel]
    /// pub fn in_two_phases(thread: Thread, counts: Shared<[Slot<u32>]>) {
    ///     counts[thread.index_in_block()].set(1);
    ///     let weights = counts.reuse_as::<f32>();
    ///     weights[thread.index_in_block()].set(0.5);
    /// }
    /// ```
    ///
    /// # Panics
    /// As [`barrier`](Self::barrier).
    #[inline(always)]
    #[track_caller]
    pub fn reuse_as<U: Plain>(self) -> Shared<'thread, [Slot<U>]> {
        const { check_shared_alignment::<U>() };
        self.barrier();
        let start = self.memory.as_ptr().cast::<Slot<U>>();
        racy::forget_contents(start.cast());
        let fitting = size_of_val(self.memory).checked_div(size_of::<U>());
        // SAFETY: an array of shared memory is aligned for any type that passes that check, and this thread
        // has given up its old slots. Another's can only race with these.
        let memory = unsafe { core::slice::from_raw_parts(start, fitting.unwrap_or(usize::MAX)) };
        Shared {
            memory,
            thread: self.thread,
            half: 0,
        }
    }
}

impl<T: ?Sized> Deref for Shared<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.memory
    }
}

impl<'thread, T: ?Sized> Shared<'thread, T> {
    /// # Safety
    /// `memory` is `bytes` of this block's shared memory, made of `Element`s, and every thread of the
    /// block makes this call.
    #[inline(always)]
    unsafe fn new<Element: Shareable>(
        memory: *mut T,
        bytes: usize,
        thread: Thread<'thread>,
    ) -> Self {
        if Element::is_zeroed() {
            let mut word = thread.index_in_block();
            while word < bytes / 4 {
                // SAFETY: the word is in bounds, and no thread has the memory before the barrier.
                unsafe { AtomicU32::from_ptr(memory.cast::<u32>().add(word)).store(0, Relaxed) };
                word += thread.threads_in_block() as usize;
            }
            thread.block.barrier();
        }
        Self {
            // SAFETY: zeros are valid atomics, and the other elements need no value.
            memory: unsafe { &*memory },
            thread,
            half: 0,
        }
    }
}

// SAFETY: threads can use a `Shareable` at once.
unsafe impl<T: Shareable> Parameter for Shared<'_, T> {
    const SHAPE: Shape = Shape::shared::<T>();
    type InKernel<'thread> = Shared<'thread, T>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        _: *const u64,
        offset: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        let memory = thread.block.shared_memory::<T>(offset);
        // SAFETY: the launch has room for a `T` at `offset`, and every thread unpacks.
        unsafe { Shared::new::<T>(memory, size_of::<T>(), thread) }
    }

    host_passes!((), |(), _| {});
}

// SAFETY: threads can use a slice of `Shareable`s at once, and the launch adds the room that the word describes.
unsafe impl<T: Shareable> Parameter for Shared<'_, [T]> {
    const SHAPE: Shape = Shape::shared_slice::<T>();
    type InKernel<'thread> = Shared<'thread, [T]>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        words: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        // SAFETY: the host packed these here.
        let [offset, len] = unsafe { words.cast::<[u32; 2]>().read() };
        let start = thread.block.added_shared_memory::<T>(offset as usize);
        let memory = core::ptr::slice_from_raw_parts_mut(start, len as usize);
        // SAFETY: the launch has room for the slice at `offset`, and every thread unpacks.
        unsafe { Shared::new::<T>(memory, len as usize * size_of::<T>(), thread) }
    }

    host_passes!(usize, |len, packed| packed.push_shared_slice::<T>(len));
}
