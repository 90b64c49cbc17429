//! Numbers that many threads may update at once, in buffers and in [`Shared`](crate::Shared) memory.
//!
//! On a GPU an atomic is seen by all threads of that device, or of the block if it is in shared
//! memory, and every ordering is kept. [`Relaxed`] is quickest, and mostly enough: a kernel's writes
//! are all visible when the next kernel starts. [`Atomic::in_scope`] and [`fence`] take another [`Scope`].
//!
//! ```
//! use fatbin_device::atomic::{AtomicU32, Relaxed};
//! use fatbin_device::{Thread, kernel};
//!
//! #[kernel]
//! pub fn histogram(thread: Thread, bytes: &[u8], counts: &[AtomicU32]) {
//!     let byte = bytes[thread.index()];
//!     counts[usize::from(byte)].fetch_add(1, Relaxed);
//! }
//! ```

pub use core::sync::atomic::Ordering::{self, Relaxed};
pub use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use crate::layout::{HasLayout, Layout};
pub use crate::scope::Scope;
use crate::shareable::{self, Shareable};

/// An atomic number, or an array of them, to any depth.
pub trait Atomic: sealed::Sealed + Shareable + Sync {
    /// The same atomic, whose operations through this reference have `scope`: CUDA's
    /// `atomicAdd_block` and `atomicAdd_system`.
    ///
    /// Where the compiler cannot follow the reference, it takes a scope that is at least as wide.
    ///
    /// ```
    /// # use fatbin_device::{Thread, kernel};
    /// use fatbin_device::atomic::{Atomic, AtomicU32, Relaxed, Scope};
    ///
    /// #[kernel(block = [256])]
    /// pub fn count_by_block(thread: Thread, counts: &[AtomicU32]) {
    ///     let count = &counts[thread.index() / 256];
    ///     count.in_scope(Scope::Block).fetch_add(1, Relaxed);
    /// }
    /// ```
    #[inline(always)]
    fn in_scope(&self, scope: Scope) -> &Self
    where
        Self: Sized,
    {
        cfg_select! {
            any(target_arch = "amdgpu", target_arch = "nvptx64") => {
                let address = fatbin_in_scope(core::ptr::from_ref(self).cast(), scope as u32);
                // SAFETY: it is the address of `self`.
                unsafe { &*address.cast() }
            }
            _ => {
                let _ = scope;
                self
            }
        }
    }
}

/// Orders this thread's accesses to memory for the threads of `scope`, as [`core::sync::atomic::fence`]
/// does. With `SeqCst` it is CUDA's `__threadfence_block`, `__threadfence` or `__threadfence_system`.
///
/// ```
/// use fatbin_device::Slot;
/// use fatbin_device::atomic::{AtomicU32, Ordering, Relaxed, Scope, fence};
///
/// fn publish(value: f32, place: &Slot<f32>, is_ready: &AtomicU32) {
///     place.set(value);
///     fence(Ordering::Release, Scope::Device);
///     is_ready.store(1, Relaxed);
/// }
/// ```
///
/// # Panics
/// If `order` is `Relaxed`.
#[inline(always)]
#[track_caller]
pub fn fence(order: Ordering, scope: Scope) {
    assert!(order != Relaxed, "a fence cannot be relaxed");
    cfg_select! {
        any(target_arch = "amdgpu", target_arch = "nvptx64") => {
            fatbin_fence(number_of(order), scope as u32);
        }
        _ => {
            crate::backend::fence(order, scope);
        }
    }
}

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
unsafe extern "C" {
    /// Gives `address` back. `fatbin-codegen` follows each atomic's address to such a call.
    safe fn fatbin_in_scope(address: *const u8, scope: u32) -> *const u8;

    safe fn fatbin_fence(ordering: u32, scope: u32);
}

mod sealed {
    pub trait Sealed {}
}

impl<T: Atomic, const N: usize> sealed::Sealed for [T; N] {}
impl<T: Atomic, const N: usize> Atomic for [T; N] {}

macro_rules! atomics {
    ($($atomic:ty),*) => {$(
        impl sealed::Sealed for $atomic {}
        impl Atomic for $atomic {}

        // SAFETY: it is an atomic of four or eight bytes.
        unsafe impl shareable::sealed::Sealed for $atomic {
            #[inline(always)]
            fn is_zeroed() -> bool { true }
        }

        impl HasLayout for $atomic {
            const LAYOUT: Layout = Layout::of::<Self>(stringify!($atomic));
        }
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
            ///
            /// # Panics
            /// If `order` is `Release` or `AcqRel`.
            #[inline]
            pub fn load(&self, order: Ordering) -> $float {
                <$float>::from_bits(self.0.load(order))
            }

            /// Replaces the value.
            ///
            /// # Panics
            /// If `order` is `Acquire` or `AcqRel`.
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
