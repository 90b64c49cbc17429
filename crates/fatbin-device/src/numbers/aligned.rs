//! Loads and stores of 16 bytes.

use core::ops::{Deref, DerefMut};

use crate::backend::IS_GPU;
use crate::layout::Layout;
use crate::{Plain, Slot};

/// A value that is aligned to 16 bytes, so that a GPU moves it 16 bytes at a time, as it does
/// CUDA's `float4`.
///
/// It is [`Plain`] if `T` is. To see a buffer of ordinary numbers this way, use [`Self::chunks`].
///
/// ```
/// # use fatbin_device::{Aligned, Output, Thread, kernel};
/// #[kernel]
/// pub fn double(thread: Thread, input: &[Aligned<[f32; 4]>], mut output: Output<Aligned<[f32; 4]>>) {
///     let Aligned(four) = input[thread.index()];
///     output.set(Aligned(four.map(|value| 2.0 * value)));
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Aligned<T>(pub T);

// SAFETY: it is a `T` and padding, with a layout that `repr(C)` fixes.
unsafe impl<T: Plain> Plain for Aligned<T> {
    const __LAYOUT: Layout = Layout::of::<Self>("Aligned").with_field::<T>("", 0);
}

impl<T, const N: usize> Aligned<[T; N]> {
    /// Splits numbers, or [`Slot`]s of them, into aligned chunks of `N` and the rest.
    ///
    /// Chunk `i` holds the elements from `i * N` on. There are no chunks, and all is in the rest,
    /// unless `N` elements take a multiple of 16 bytes and the slice starts at one. Every whole
    /// buffer and [`Shared`](crate::Shared) array does start at one.
    ///
    /// ```
    /// # use fatbin_device::{Aligned, Slot, Thread, kernel};
    /// #[kernel]
    /// pub fn copy(thread: Thread, from: &[u32], to: &[Slot<u32>]) {
    ///     let (from_fours, _) = Aligned::<[_; 4]>::chunks(from);
    ///     let (to_fours, _) = Aligned::<[_; 4]>::chunks(to);
    ///     let fours = from_fours.len().min(to_fours.len());
    ///     for index in thread.portion(fours) {
    ///         to_fours[index].set_all(from_fours[index].0);
    ///     }
    ///     let done = 4 * fours;
    ///     for index in thread.portion(from.len() - done) {
    ///         to[done + index].set(from[done + index]);
    ///     }
    /// }
    /// ```
    #[inline(always)]
    pub fn chunks(elements: &[T]) -> (&[Self], &[T]) {
        let start = elements.as_ptr().cast::<Self>();
        let has_no_padding = size_of::<Self>() == size_of::<[T; N]>();
        if N == 0 || !has_no_padding || !start.is_aligned() {
            return (&[], elements);
        }
        let (arrays, rest) = elements.as_chunks::<N>();
        // SAFETY: a `Self` is such an array and no padding, and the first one is aligned.
        let chunks = unsafe { core::slice::from_raw_parts(start, arrays.len()) };
        (chunks, rest)
    }
}

impl<T: Plain, const N: usize> Aligned<[Slot<T>; N]> {
    /// Reads every slot, 16 bytes at a time.
    #[inline(always)]
    #[track_caller]
    pub fn get_all(&self) -> [T; N] {
        if let Some(whole) = self.as_one_slot() {
            return whole.get().0;
        }
        // SAFETY: any bytes are a `T`.
        let mut values: [T; N] = unsafe { core::mem::zeroed() };
        for (value, slot) in values.iter_mut().zip(&self.0) {
            *value = slot.get();
        }
        values
    }

    /// Writes every slot, 16 bytes at a time.
    #[inline(always)]
    #[track_caller]
    pub fn set_all(&self, values: [T; N]) {
        if let Some(whole) = self.as_one_slot() {
            return whole.set(Aligned(values));
        }
        for (slot, value) in self.0.iter().zip(values) {
            slot.set(value);
        }
    }

    /// Only on a GPU. The CPU's slots are atomics, which must not race with others of another size.
    #[inline(always)]
    fn as_one_slot(&self) -> Option<&Slot<Aligned<[T; N]>>> {
        let has_no_padding = size_of::<Self>() == size_of::<[T; N]>();
        // SAFETY: the layouts are the same, every byte is in a slot, and on a GPU accesses of any
        // sizes may race.
        (IS_GPU && has_no_padding).then(|| unsafe { &*core::ptr::from_ref(self).cast() })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[test]
fn chunks_and_rest_are_the_whole_slice() {
    let numbers = Aligned([0_u32, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    for start in 0..=numbers.len() {
        let slice = &numbers[start..];
        let (chunks, rest) = Aligned::<[_; 4]>::chunks(slice);
        let expected = if start % 4 == 0 { slice.len() / 4 } else { 0 };
        assert_eq!(chunks.len(), expected, "from {start}");
        let joined = chunks.iter().flat_map(|chunk| &chunk.0).chain(rest);
        assert!(joined.eq(slice), "from {start}");
    }
    let (padded, rest) = Aligned::<[_; 3]>::chunks(&numbers[..]);
    assert_eq!((padded.len(), rest.len()), (0, 11));
}
