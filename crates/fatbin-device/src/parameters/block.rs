use super::{Parameter, host_passes};
use crate::Thread;
use crate::backend;
use crate::shape::{Meeting, Shape};

/// This thread's block, for a kernel that needs a barrier and no [`Shared`](crate::Shared) memory.
///
/// A kernel takes it as `Block<'_>`, and then runs in whole blocks: see [`Thread::is_inside`].
///
/// ```
/// # use fatbin_device::{Block, Slot, Thread, kernel};
/// /// Reverses each 64 values in place.
/// #[kernel(block = [64])]
/// pub fn reverse(thread: Thread, block: Block<'_>, values: &[Slot<u32>]) {
///     let opposite = values[thread.index() ^ 63].get();
///     block.barrier();
///     values[thread.index()].set(opposite);
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Block<'thread>(&'thread backend::Block);

impl Block<'_> {
    /// Waits until every thread of the block is here, and makes their writes visible to each other.
    ///
    /// All threads of the block must reach the same call: keep it out of branches that only some take.
    ///
    /// # Panics
    /// On the CPU, if they do not. A GPU may hang or miscount instead.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(self) {
        self.0.barrier();
    }
}

// SAFETY: it takes no words and gives no access to memory.
unsafe impl Parameter for Block<'_> {
    const SHAPE: Shape = Shape::meeting(Meeting::Block);
    type InKernel<'thread> = Block<'thread>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        _: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        Block(thread.block)
    }

    host_passes!((), |(), _| {});
}
