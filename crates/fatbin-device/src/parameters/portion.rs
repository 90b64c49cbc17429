//! Grid-stride loops.

use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::{Parameter, host_passes, unpack_buffer};
use crate::shape::Shape;
use crate::{Plain, Thread};

impl Thread<'_> {
    /// This thread's portion of the indices `0..len`: a grid-stride loop.
    ///
    /// Each index goes to exactly one of the launch's threads, however many those are. Which one
    /// depends on the device. On a GPU, neighbouring threads get neighbouring indices, and on the CPU
    /// a thread gets a run of them, since that is what each one's memory is quick at.
    ///
    /// ```
    /// # use fatbin_device::{Sum, Thread, kernel};
    /// #[kernel]
    /// pub fn count_zeros(thread: Thread, values: &[u32], zeros: Sum) {
    ///     let mine = thread.portion(values.len());
    ///     zeros.add(mine.filter(|&index| values[index] == 0).count() as u32);
    /// }
    /// ```
    #[inline(always)]
    pub fn portion(self, len: usize) -> Indices {
        Indices::of(self, len)
    }
}

/// The indices that [`Thread::portion`] gives, in rising order.
#[derive(Clone, Debug)]
pub struct Indices {
    next: usize,
    step: usize,
    end: usize,
}

impl Indices {
    #[inline(always)]
    fn of(thread: Thread<'_>, len: usize) -> Self {
        // A launch has at most 2^48 threads, so no step from below this can wrap.
        let len = len.min(isize::MAX as usize);
        let threads = thread.threads_in_launch();
        let (first, step, end) = if thread.wave_size() > 1 {
            (thread.index(), threads, len)
        } else {
            let run = len.div_ceil(threads);
            let first = thread.index().saturating_mul(run);
            (first, 1, first.saturating_add(run).min(len))
        };
        let next = if thread.is_inside() { first } else { end };
        Self { next, step, end }
    }
}

impl Iterator for Indices {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.next >= self.end {
            return None;
        }
        let index = self.next;
        self.next += self.step;
        Some(index)
    }
}

impl FusedIterator for Indices {}

/// This thread's elements of a buffer of any length, each with its index: a grid-stride loop that
/// writes. They are those of [`Thread::portion`].
///
/// ```
/// # use fatbin_device::{Portion, kernel};
/// #[kernel]
/// pub fn add(left: &[f32], right: &[f32], sums: Portion<f32>) {
///     for (index, sum) in sums {
///         *sum = left[index] + right[index];
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Portion<'thread, T> {
    start: *mut T,
    indices: Indices,
    elements: PhantomData<&'thread mut T>,
}

impl<'thread, T> Iterator for Portion<'thread, T> {
    type Item = (usize, &'thread mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        // SAFETY: the index is below the buffer's length, no other thread gets it, and this one gets
        // it once: a `Portion` cannot be cloned.
        Some((index, unsafe { &mut *self.start.add(index) }))
    }
}

impl<T> FusedIterator for Portion<'_, T> {}

// SAFETY: the host's borrow is exclusive, and no element belongs to two threads.
unsafe impl<T: Plain> Parameter for Portion<'_, T> {
    const SHAPE: Shape = Shape::buffer::<T>();
    type InKernel<'thread> = Portion<'thread, T>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        words: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        // SAFETY: the host packed a buffer here.
        let buffer = unsafe { unpack_buffer::<T>(words) };
        Portion {
            start: buffer.cast(),
            indices: thread.portion(buffer.len()),
            elements: PhantomData,
        }
    }

    host_passes!(a buffer of T, to write);
}
