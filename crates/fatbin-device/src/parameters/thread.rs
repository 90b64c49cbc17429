//! A kernel may take its own [`Thread`].

use super::{Parameter, host_passes};
use crate::Thread;
use crate::shape::Shape;

// SAFETY: it takes no words and gives no access to memory.
unsafe impl Parameter for Thread<'_> {
    const SHAPE: Shape = Shape::NOTHING;
    type InKernel<'thread> = Thread<'thread>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        _: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        thread
    }

    host_passes!((), |(), _| {});
}
