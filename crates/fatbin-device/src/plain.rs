use crate::layout::{HasLayout, Layout};

/// Data that means the same on every device: numbers, and arrays and structs of them.
///
/// Derive it for a `#[repr(C)]` struct. Padding is fine.
///
/// ```
/// #[derive(Clone, Copy, fatbin_device::Plain)]
/// #[repr(C)]
/// pub struct Particle {
///     pub id: u32,
///     pub position: [f64; 3],
/// }
/// ```
///
/// # Safety
/// Any bytes are a valid value, the type holds no pointer, and its layout is the same on all targets.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data, so it cannot go to a GPU",
    note = "use numbers of up to 64 bits, arrays, and `#[repr(C)]` structs with `#[derive(Clone, Copy, Plain)]`"
)]
pub unsafe trait Plain: Copy + Send + Sync + 'static {
    /// Goes into the signature of each kernel that takes this type.
    #[doc(hidden)]
    const __LAYOUT: Layout = Layout::of::<Self>("");
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        // SAFETY: any bytes are a number, and every supported target is 64-bit and little-endian.
        unsafe impl Plain for $number {
            const __LAYOUT: Layout = Layout::of::<Self>(stringify!($number));
        }
    )*};
}

numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
#[cfg(feature = "half")]
numbers!(half::f16, half::bf16);

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const __LAYOUT: Layout = Layout::of::<Self>("[]").with_field::<T>("", 0);
}

impl<T: Plain> HasLayout for T {
    const LAYOUT: Layout = T::__LAYOUT;
}

impl Layout {
    /// With one more field.
    pub const fn with_field<T: Plain>(self, name: &str, offset: usize) -> Self {
        self.with_bytes(name.as_bytes())
            .with_number(offset as u64)
            .with_number(T::__LAYOUT.0)
    }
}
