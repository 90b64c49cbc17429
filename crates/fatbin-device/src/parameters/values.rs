//! Parameters of which each thread gets a copy.

use super::{Parameter, host_passes};
use crate::shape::Shape;
use crate::{Plain, Thread};

macro_rules! by_value {
    () => {
        const SHAPE: Shape = Shape::value::<Self>();
        type InKernel<'thread> = Self;

        #[inline(always)]
        unsafe fn unpack<'thread>(
            words: *const u64,
            _: usize,
            _: Thread<'thread>,
        ) -> Self::InKernel<'thread> {
            // SAFETY: the host wrote a `Self` here.
            unsafe { words.cast::<Self>().read_unaligned() }
        }

        host_passes!(Self, |value, packed| packed.push_value(value));
    };
}

// SAFETY: each thread gets a copy.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain> Parameter for T {
    by_value!();
}

// SAFETY: each thread gets a copy of what was a valid `bool` on the host.
unsafe impl Parameter for bool {
    by_value!();
}
