//! Passing the types that `bytemuck` vouches for.

use core::ops::{Deref, DerefMut};

use bytemuck::{Pod, TransparentWrapper, Zeroable};

use crate::Plain;
use crate::layout::Layout;

/// Makes any [`bytemuck::Pod`] type [`Plain`], such as the vectors of `glam`. It needs the feature
/// `bytemuck`.
///
/// It can be passed by value, be a buffer's element, or be a field of a struct that derives `Plain`.
/// The host wraps and unwraps its data without a copy, by [`Self::wrap_slice`] and `bytemuck`'s casts.
///
/// ```
/// # use fatbin_device::{AsPlain, Portion, kernel};
/// use core::num::Wrapping;
///
/// #[kernel]
/// pub fn advance(step: AsPlain<Wrapping<u8>>, clocks: Portion<AsPlain<Wrapping<u8>>>) {
///     for (_, AsPlain(clock)) in clocks {
///         *clock += step.0;
///     }
/// }
/// ```
///
/// # Layout
/// `Pod` does not promise one layout on all targets: `u128` and SIMD types may differ. The type's size
/// and alignment are in the kernel's signature, so code for a GPU on which they differ from the host's
/// is refused. Pass such a type as an array of numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct AsPlain<T>(pub T);

// SAFETY: any bytes are a `Pod`, and it holds no pointer. Its layout is checked by the signature.
unsafe impl<T: Pod + Send + Sync> Plain for AsPlain<T> {
    const __LAYOUT: Layout = Layout::of::<Self>("AsPlain");
}

// SAFETY: it is `repr(transparent)`, and adds no rule of its own.
unsafe impl<T> TransparentWrapper<T> for AsPlain<T> {}

// SAFETY: it is a `T` and nothing else.
unsafe impl<T: Zeroable> Zeroable for AsPlain<T> {}

// SAFETY: it is a `T` and nothing else.
unsafe impl<T: Pod> Pod for AsPlain<T> {}

impl<T> AsPlain<T> {
    /// The same values, ready for `Device::upload`.
    #[inline(always)]
    pub fn wrap_slice(values: &[T]) -> &[Self] {
        TransparentWrapper::wrap_slice(values)
    }
}

impl<T> Deref for AsPlain<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for AsPlain<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[test]
fn another_size_or_alignment_is_another_layout() {
    let of_word = AsPlain::<u32>::__LAYOUT.0;
    assert_ne!(of_word, AsPlain::<[u8; 4]>::__LAYOUT.0);
    assert_ne!(of_word, AsPlain::<[u32; 2]>::__LAYOUT.0);
}
