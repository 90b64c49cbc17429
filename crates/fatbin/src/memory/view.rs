//! Borrowed parts of a buffer or of pinned memory.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use fatbin_device::__private::{Storage, StorageMut};

use super::sealed::Elements;
use super::{Buffer, Destination, Pinned, Source};
use crate::untyped::Span;
use crate::{Plain, Result};

/// Marks a view of a [`Buffer`], which a kernel can take.
#[derive(Clone, Copy, Debug)]
pub enum OnDevice {}

/// Marks a view of [`Pinned`] memory, which is only for copies.
#[derive(Clone, Copy, Debug)]
pub enum OnHost {}

/// A part of a [`Buffer`] or of [`Pinned`] memory, to read. It is to them what `&[T]` is to a `Vec`.
///
/// Work is ordered by the ranges that it uses, so work on one part never waits for work on another. A view can be
/// sent to another thread, and may be dropped while its work runs.
///
/// ```
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let numbers = device.upload(&[1, 2, 3, 4])?;
/// let middle = numbers.view(1..3)?;
/// assert_eq!(middle.to_vec()?, [2, 3]);
/// # Ok::<(), fatbin::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T, P = OnDevice> {
    span: Span<'a>,
    len: usize,
    elements: PhantomData<(&'a [T], P)>,
}

/// As a [`View`], and to write as well.
///
/// ```
/// # use fatbin_device::{Output, kernel};
/// # #[kernel] pub fn set(value: u32, mut output: Output<u32>) { output.set(value) }
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut numbers = device.zeroed(4)?;
/// let (mut left, mut right) = numbers.split_at_mut(1)?;
/// device.new_stream()?.launch(1, set(7, &mut left))?;
/// device.new_stream()?.launch(3, set(9, &mut right))?;
/// assert_eq!(numbers.to_vec()?, [7, 9, 9, 9]);
/// # Ok(()) }
/// ```
pub struct ViewMut<'a, T, P = OnDevice> {
    span: Span<'a>,
    len: usize,
    elements: PhantomData<(&'a mut [T], P)>,
}

macro_rules! common_to_views {
    ($view:ident) => {
        impl<'a, T: Plain, P> $view<'a, T, P> {
            fn new((span, len): (Span<'a>, usize)) -> Self {
                let elements = PhantomData;
                Self {
                    span,
                    len,
                    elements,
                }
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.len
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len == 0
            }

            /// The address of its first element. See [`Buffer::as_raw`].
            pub fn as_raw(&self) -> *mut T {
                self.span.pointer()
            }

            /// Waits for the work that writes this part, and copies it to the host.
            ///
            /// # Errors
            /// Those of [`Stream::to_vec`](crate::Stream::to_vec).
            pub fn to_vec(&self) -> Result<Vec<T>> {
                self.span.allocation.device.default_stream().to_vec(self)
            }
        }

        impl<T, P> Elements for $view<'_, T, P> {
            fn elements(&self) -> (Span<'_>, usize) {
                (self.span, self.len)
            }
        }

        impl<T: Plain, P> Source for $view<'_, T, P> {
            type Element = T;
        }

        // SAFETY: the span holds `len` elements of a buffer, which is borrowed.
        unsafe impl<T> Storage<T> for $view<'_, T, OnDevice> {
            fn parts(&self) -> (usize, usize, &dyn Any) {
                (self.span.address, self.len, self.span.allocation)
            }
        }

        impl<T, P> fmt::Debug for $view<'_, T, P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let name = stringify!($view);
                let device = self.span.allocation.device.id();
                write!(f, "{name}({} elements of {device})", self.len)
            }
        }
    };
}

common_to_views!(View);
common_to_views!(ViewMut);

impl<T: Plain, P> Destination for ViewMut<'_, T, P> {}

// SAFETY: mutable views are made only from mutable borrows, and those of one borrow do not overlap.
unsafe impl<T> StorageMut<T> for ViewMut<'_, T, OnDevice> {}

impl<'a, T: Plain, P> View<'a, T, P> {
    /// The elements in `range`, to read.
    ///
    /// # Errors
    /// If the range is not within the elements.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.span.elements_in::<T>(self.len, range).map(Self::new)
    }
}

macro_rules! views_of {
    (<$($generic:tt),*> $owner:ty, $place:ty) => {
        impl<$($generic),*> $owner where T: Plain {
            /// The elements in `range`, to read.
            ///
            /// # Errors
            /// If the range is not within the elements.
            pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T, $place>> {
                let (span, len) = self.elements();
                span.elements_in::<T>(len, range).map(View::new)
            }

            /// The elements in `range`, to write as well.
            ///
            /// # Errors
            /// If the range is not within the elements.
            pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, $place>> {
                let (span, len) = self.elements();
                span.elements_in::<T>(len, range).map(ViewMut::new)
            }

            /// The elements before `middle`, and those from it on. Two streams or threads can work on them at once.
            ///
            /// # Errors
            /// If `middle` is more than the length.
            pub fn split_at_mut(
                &mut self,
                middle: usize,
            ) -> Result<(ViewMut<'_, T, $place>, ViewMut<'_, T, $place>)> {
                let (span, len) = self.elements();
                let first = span.elements_in::<T>(len, ..middle)?;
                let second = span.elements_in::<T>(len, middle..)?;
                Ok((ViewMut::new(first), ViewMut::new(second)))
            }
        }
    };
}

views_of!(<T> Buffer<T>, OnDevice);
views_of!(<T> Pinned<T>, OnHost);
views_of!(<T, P> ViewMut<'_, T, P>, P);
