/// What [`Shared`](crate::Shared) memory can hold: a [`Slot`](crate::Slot), an atomic, or an array of either, to
/// any depth.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in shared memory, since threads would race on it",
    note = "use `Slot`s or atomics, or arrays of them, such as `[Slot<f32>; 256]`"
)]
pub trait Shareable: sealed::Sealed + 'static {}

impl<T: sealed::Sealed + 'static> Shareable for T {}

pub(crate) mod sealed {
    /// # Safety
    /// Threads can use it at once through a shared reference. It is made of atomics of four bytes or
    /// more if `is_zeroed`, and otherwise needs no first value.
    pub unsafe trait Sealed {
        /// As a constant, it would rule out `dyn Atomic`.
        fn is_zeroed() -> bool
        where
            Self: Sized;
    }
}

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: sealed::Sealed, const N: usize> sealed::Sealed for [T; N] {
    #[inline(always)]
    fn is_zeroed() -> bool {
        T::is_zeroed()
    }
}
