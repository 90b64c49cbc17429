//! Numbers that many threads may update at once, in buffers and in [`Shared`](crate::Shared) memory.
//!
//! Use [`Relaxed`]: a kernel's writes are all visible when the next kernel starts, and NVIDIA GPUs
//! before `sm_70` have no other ordering.

pub use core::sync::atomic::Ordering::{self, Relaxed};
pub use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

/// An atomic number, or an array of them, to any depth.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in shared memory, since threads would race on it",
    note = "use the types of `fatbin_device::atomic` or arrays of them, such as `[AtomicF32; 256]`"
)]
pub trait Atomic: sealed::Sealed + Sync + 'static {}

mod sealed {
    pub trait Sealed {}
}

impl<T: Atomic, const N: usize> sealed::Sealed for [T; N] {}
impl<T: Atomic, const N: usize> Atomic for [T; N] {}

macro_rules! atomics {
    ($($atomic:ty),*) => {$(
        impl sealed::Sealed for $atomic {}
        impl Atomic for $atomic {}
    )*};
}

atomics!(
    AtomicU32, AtomicI32, AtomicU64, AtomicI64, AtomicF32, AtomicF64
);

macro_rules! atomic_float {
    ($name:ident, $float:ty, $bits:ty) => {
        #[doc = concat!("An `", stringify!($float), "` that threads may share.")]
        #[derive(Debug, Default)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            /// Reads the value.
            #[inline]
            pub fn load(&self, order: Ordering) -> $float {
                <$float>::from_bits(self.0.load(order))
            }

            /// Replaces the value.
            #[inline]
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            /// Adds `value` and returns what was there before.
            ///
            /// Threads arrive in any order, so the rounding of a sum differs from run to run.
            #[inline]
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                let add = |bits| (<$float>::from_bits(bits) + value).to_bits();
                <$float>::from_bits(self.0.update(order, Relaxed, add))
            }
        }
    };
}

atomic_float!(AtomicF32, f32, AtomicU32);
atomic_float!(AtomicF64, f64, AtomicU64);
