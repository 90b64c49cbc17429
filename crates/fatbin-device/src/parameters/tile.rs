use core::marker::PhantomData;

use super::{Parameter, host_passes, unpack_buffer};
use crate::shape::Shape;
use crate::{Plain, Thread};

/// The rectangle of a matrix that this thread alone may write.
///
/// Thread (x, y) owns `ROWS` rows from `y * ROWS` on, and in them `COLUMNS` columns from `x * COLUMNS`
/// on. A launch with a depth goes on below. The matrix lies row by row, and the host passes
/// `(&mut buffer, width)`: if a kernel chose the width, two threads could choose different ones, and
/// their tiles would overlap. Elements after the last whole row belong to nobody.
///
/// ```
/// # use fatbin_device::{Tile, kernel};
/// #[kernel]
/// pub fn outer_product(left: &[f32], right: &[f32], mut product: Tile<f32, 4, 4>) {
///     let [first_row, first_column] = product.corner();
///     for row in 0..4 {
///         for column in 0..4 {
///             if let Some(element) = product.get_mut(row, column) {
///                 *element = left[first_row + row] * right[first_column + column];
///             }
///         }
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Tile<'thread, T, const ROWS: usize, const COLUMNS: usize> {
    /// The tile's first element, which may be outside the buffer.
    start: *mut T,
    width: usize,
    corner: [usize; 2],
    /// How much of the tile is inside the matrix.
    rows: u32,
    columns: u32,
    elements: PhantomData<&'thread mut T>,
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize> Tile<'_, T, ROWS, COLUMNS> {
    /// The row and the column of the matrix at which this tile begins.
    #[inline(always)]
    pub fn corner(&self) -> [usize; 2] {
        self.corner
    }

    /// An element, counted from the corner. `None` if it is past an edge of the tile or of the matrix.
    #[inline(always)]
    pub fn get_mut(&mut self, row: usize, column: usize) -> Option<&mut T> {
        if row >= self.rows as usize || column >= self.columns as usize {
            return None;
        }
        let element = self.start.wrapping_add(row * self.width + column);
        // SAFETY: it is inside the matrix and this thread's tile, and `&mut self` lends it once.
        // Without the hint that it is not null, LLVM would test for `None` twice.
        unsafe {
            core::hint::assert_unchecked(!element.is_null());
            Some(&mut *element)
        }
    }

    /// Writes as much of the tile as is inside the matrix.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices are needed")]
    pub fn set(&mut self, values: [[T; COLUMNS]; ROWS]) {
        for row in 0..ROWS {
            for column in 0..COLUMNS {
                if let Some(element) = self.get_mut(row, column) {
                    *element = values[row][column];
                }
            }
        }
    }
}

// SAFETY: the host's borrow is exclusive, and with one width no element belongs to two threads.
unsafe impl<T: Plain, const ROWS: usize, const COLUMNS: usize> Parameter
    for Tile<'_, T, ROWS, COLUMNS>
{
    const SHAPE: Shape = {
        // A launch has at most 2^48 threads, so no corner can wrap.
        assert!(
            ROWS <= 1 << 15 && COLUMNS <= 1 << 15,
            "a `Tile` may have 32768 rows and as many columns"
        );
        Shape::buffer::<T>().and_words(2)
    };
    type InKernel<'thread> = Tile<'thread, T, ROWS, COLUMNS>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        words: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        // SAFETY: the host packed a buffer here.
        let buffer = unsafe { unpack_buffer::<T>(words) };
        // SAFETY: the matrix's size follows it.
        let [width, height] = unsafe { words.add(2).cast::<[usize; 2]>().read() };

        let [x, y, z] = thread.position();
        let layer = z.wrapping_mul(thread.threads()[1]);
        let first_row = layer.wrapping_add(y).wrapping_mul(ROWS);
        let first_column = x * COLUMNS;
        let rows = height.saturating_sub(first_row).min(ROWS);
        let columns = width.saturating_sub(first_column).min(COLUMNS);
        let offset = first_row.wrapping_mul(width).wrapping_add(first_column);
        Tile {
            start: buffer.cast::<T>().wrapping_add(offset),
            width,
            corner: [first_row, first_column],
            rows: if thread.is_inside() { rows as u32 } else { 0 },
            columns: columns as u32,
            elements: PhantomData,
        }
    }

    host_passes!(
        (&'call mut dyn crate::call::StorageMut<T>, usize),
        |(buffer, width), packed| {
            let (_, len, _) = buffer.parts();
            let height = len.checked_div(width).unwrap_or(0);
            packed.push_buffer(buffer, crate::call::Access::Write);
            packed.push_value([width, height]);
        }
    );
}
