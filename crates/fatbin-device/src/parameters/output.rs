use super::{Parameter, host_passes, unpack_buffer};
use crate::shape::Shape;
use crate::{Plain, Thread};

/// The part of a buffer that this thread alone may write: the element at [`Thread::index`].
///
/// For several neighbouring elements per thread, use `Output<[T; N]>`. With `ROWS` above 1, the buffer
/// is a table with as many columns as the launch has threads along x, and thread (x, y) owns column x of
/// the `ROWS` rows from `y * ROWS` on, so that neighbouring threads write neighbouring memory.
///
/// ```
/// # use fatbin_device::{Output, kernel};
/// #[kernel]
/// pub fn add_to_each(addend: u32, mut values: Output<u32>) {
///     if let Some(value) = values.get_mut() {
///         *value += addend;
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Output<'thread, T, const ROWS: usize = 1> {
    /// The buffer from this thread's first element on; empty for a thread that is not inside the launch.
    rest: *mut [T],
    thread: Thread<'thread>,
}

impl<T: Plain> Output<'_, T> {
    /// This thread's element, if the buffer reaches that far.
    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        // SAFETY: the first element of `rest` is this thread's alone, and `&mut self` lends it once.
        // It is in a buffer, so not null: without that hint LLVM would test for `None` twice.
        (!self.rest.is_empty()).then(|| unsafe {
            core::hint::assert_unchecked(!self.rest.is_null());
            &mut *self.rest.cast::<T>()
        })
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
            None => assert!(
                !is_inside,
                "the output has fewer elements than the launch has threads"
            ),
        }
    }
}

impl<T: Plain, const ROWS: usize> Output<'_, T, ROWS> {
    /// Writes this thread's elements in `N` of its rows, from the `first` on.
    ///
    /// Writes nothing and gives `false` if it lacks one of those rows, or the buffer does not reach the last.
    #[inline(always)]
    #[must_use]
    pub fn set_rows<const N: usize>(&mut self, first: usize, values: [T; N]) -> bool {
        const {
            assert!(
                0 < N && N <= ROWS,
                "write from one row to all the rows of this `Output`"
            )
        };
        let width = self.thread.threads()[0];
        let fits = first <= ROWS - N && (first + N - 1) * width < self.rest.len();
        if fits {
            #[allow(
                clippy::needless_range_loop,
                reason = "an iterator would use scratch memory on AMD"
            )]
            for row in 0..N {
                // SAFETY: it is in bounds, and no other thread maps to it.
                unsafe {
                    self.rest
                        .cast::<T>()
                        .add((first + row) * width)
                        .write(values[row])
                }
            }
        }
        fits
    }
}

// SAFETY: the host's borrow is exclusive, and no element belongs to two threads.
unsafe impl<T: Plain, const ROWS: usize> Parameter for Output<'_, T, ROWS> {
    const SHAPE: Shape = Shape::buffer::<T>();
    type InKernel<'thread> = Output<'thread, T, ROWS>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        words: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        // A launch has at most 2^48 threads, so no index can wrap.
        const {
            assert!(
                ROWS <= 1 << 15,
                "an `Output` may have 32768 rows per thread"
            )
        };
        let start = if ROWS == 1 {
            thread.index()
        } else {
            let ([x, y, z], [width, height, _]) = (thread.position(), thread.threads());
            // Only a thread that is not inside can wrap.
            let first_row = (z * height + y).wrapping_mul(ROWS);
            first_row.wrapping_mul(width).wrapping_add(x)
        };
        // SAFETY: the host packed a buffer here.
        let buffer = unsafe { unpack_buffer::<T>(words) };
        let len = if thread.is_inside() {
            buffer.len().saturating_sub(start)
        } else {
            0
        };
        Output {
            rest: core::ptr::slice_from_raw_parts_mut(buffer.cast::<T>().wrapping_add(start), len),
            thread,
        }
    }

    host_passes!(a buffer of T, to write);
}
