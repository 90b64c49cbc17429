use super::{Parameter, Plain, Thread, host_passes, unpack_buffer};
use crate::entry::Shape;

/// The part of a buffer that this thread alone may write: the element at [`Thread::index`].
///
/// For several neighbouring elements per thread, use `Output<[T; N]>`. With `ROWS` above 1, the buffer
/// is a table with as many columns as the launch has threads along x, and thread (x, y) owns column x of
/// the `ROWS` rows from `y * ROWS` on, so that neighbouring threads write neighbouring memory.
#[derive(Debug)]
pub struct Output<'thread, T, const ROWS: usize = 1> {
    buffer: *mut [T],
    thread: Thread<'thread>,
}

impl<T: Plain> Output<'_, T> {
    /// This thread's element, if the buffer reaches that far.
    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.row_mut(0)
    }

    /// Writes this thread's element.
    ///
    /// # Panics
    /// If the buffer has fewer elements than the launch has threads. A thread that is not
    /// [inside](Thread::is_inside) the launch writes nothing.
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, value: T) {
        let is_inside = self.thread.is_inside();
        match self.get_mut() {
            Some(element) => *element = value,
            None => assert!(!is_inside, "the output has fewer elements than the launch has threads"),
        }
    }
}

impl<T: Plain, const ROWS: usize> Output<'_, T, ROWS> {
    /// This thread's element in its `row`th row, if `row < ROWS` and the buffer reaches that far.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> Option<&mut T> {
        // A launch has at most 2^48 threads, so the index cannot wrap.
        const { assert!(ROWS <= 1 << 15, "an `Output` may have 32768 rows per thread") };
        if row >= ROWS || !self.thread.is_inside() {
            return None;
        }
        let ([x, y, z], [width, height, _]) = (self.thread.position(), self.thread.threads());
        let index = ((z * height + y) * ROWS + row) * width + x;
        // SAFETY: the index is in bounds, no other thread or row maps to it, and `&mut self` lends it once.
        (index < self.buffer.len()).then(|| unsafe { &mut *self.buffer.cast::<T>().add(index) })
    }
}

// SAFETY: the host's borrow is exclusive, and `row_mut` gives no element to two threads.
unsafe impl<T: Plain, const ROWS: usize> Parameter for Output<'_, T, ROWS> {
    const SHAPE: Shape = Shape::buffer::<T>();
    type InKernel<'thread> = Output<'thread, T, ROWS>;

    #[inline(always)]
    unsafe fn unpack<'thread>(words: *const u64, _: usize, thread: Thread<'thread>) -> Self::InKernel<'thread> {
        // SAFETY: the host packed a buffer here.
        Output { buffer: unsafe { unpack_buffer(words) }, thread }
    }

    host_passes!(a buffer of T, to write);
}
