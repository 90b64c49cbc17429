use core::ops::Deref;

use super::{Parameter, Thread, host_passes};
use crate::atomic::{Atomic, AtomicU32, Relaxed};
use crate::entry::Shape;

/// Fast memory that the threads of one block share. It starts as zeros.
///
/// It holds atomics, such as `Shared<[AtomicF32; 256]>`, so a forgotten [`barrier`](Self::barrier) gives a
/// wrong number and never undefined behaviour. A kernel that takes one runs in whole blocks: see
/// [`Thread::is_inside`].
#[derive(Debug)]
pub struct Shared<'thread, T> {
    memory: &'thread T,
    thread: Thread<'thread>,
}

impl<T> Shared<'_, T> {
    /// Waits until every thread of the block is here, and makes their writes visible.
    ///
    /// All threads of the block must reach the same call: keep it out of branches that only some take.
    ///
    /// # Panics
    /// On the CPU, if they do not. A GPU may hang or miscount instead.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(&self) {
        self.thread.block.barrier();
    }
}

impl<T> Deref for Shared<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.memory
    }
}

// SAFETY: the memory is set before any thread gets it, and from then on every access is atomic.
unsafe impl<T: Atomic> Parameter for Shared<'_, T> {
    const SHAPE: Shape = {
        // A kernel gets the means to wait at a barrier only if it has shared memory.
        assert!(size_of::<T>() > 0, "`Shared` must hold something");
        Shape::shared::<T>()
    };
    type InKernel<'thread> = Shared<'thread, T>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        _: *const u64,
        offset: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        let [width, height, depth] = thread.block_size();
        // SAFETY: the launch has `size_of::<T>()` aligned bytes at `offset`, and zeros are valid atomics.
        unsafe {
            let memory = thread.block.shared_memory::<T>(offset);
            let mut word = thread.index_in_block();
            while word < size_of::<T>() / 4 {
                AtomicU32::from_ptr(memory.cast::<u32>().add(word)).store(0, Relaxed);
                word += width * height * depth;
            }
            thread.block.barrier();
            Shared {
                memory: &*memory,
                thread,
            }
        }
    }

    host_passes!((), |(), _| {});
}
