//! Numbers that many threads may update at once, in buffers and in [`Shared`](crate::Shared) memory.
//!
//! On a GPU an atomic is seen by all threads of that device, or of the block if it is in shared
//! memory, and every ordering is kept. [`Relaxed`] is quickest, and mostly enough: a kernel's writes
//! are all visible when the next kernel starts.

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

/// What an atomic float can do in one step. `fatbin-codegen` knows these by their numbers.
#[derive(Clone, Copy)]
enum Operation {
    Add = 0,
    Min = 1,
    Max = 2,
}

/// The number by which `fatbin-codegen` knows an ordering.
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[inline(always)]
fn number_of(order: Ordering) -> u32 {
    match order {
        Ordering::Relaxed => 0,
        Ordering::Acquire => 1,
        Ordering::Release => 2,
        Ordering::AcqRel => 3,
        _ => 4,
    }
}

macro_rules! atomic_float {
    ($name:ident, $float:ty, $bits:ty, $update_on_gpu:ident) => {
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
            /// Threads arrive in any order, so the rounding of a sum differs from run to run. A
            /// GPU's instruction for `f32` may take a subnormal number as zero, as in CUDA and HIP.
            #[inline]
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                self.update(Operation::Add, value, order)
            }

            /// Keeps the lesser number, passing over a NaN, and returns what was there before.
            #[inline]
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                self.update(Operation::Min, value, order)
            }

            /// Keeps the greater number, passing over a NaN, and returns what was there before.
            #[inline]
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                self.update(Operation::Max, value, order)
            }

            #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
            #[inline(always)]
            fn update(&self, operation: Operation, value: $float, order: Ordering) -> $float {
                let address = self.0.as_ptr().cast();
                let ordering = number_of(order);
                // SAFETY: the address is that of an atomic of the float's size.
                unsafe {
                    crate::backend::$update_on_gpu(address, operation as u32, value, ordering)
                }
            }

            #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
            #[inline(always)]
            fn update(&self, operation: Operation, value: $float, order: Ordering) -> $float {
                let apply = |bits| {
                    let old = <$float>::from_bits(bits);
                    let new = match operation {
                        Operation::Add => old + value,
                        Operation::Min => old.min(value),
                        Operation::Max => old.max(value),
                    };
                    new.to_bits()
                };
                <$float>::from_bits(self.0.update(order, Relaxed, apply))
            }
        }
    };
}

atomic_float!(AtomicF32, f32, AtomicU32, update_f32);
atomic_float!(AtomicF64, f64, AtomicU64, update_f64);
