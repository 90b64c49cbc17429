//! Buffers that a kernel sees whole.

use super::{Parameter, host_passes, unpack_buffer};
use crate::atomic::{AtomicF32, AtomicF64, AtomicI32, AtomicI64, AtomicU32, AtomicU64};
use crate::shape::Shape;
use crate::{Plain, Slot, Thread};

/// `$view` turns the buffer's `*mut [$element]` into what the kernel takes.
macro_rules! buffer_of {
    ($element:ty as $in_kernel:ty, |$buffer:ident| $view:expr) => {
        type InKernel<'thread> = $in_kernel;

        #[inline(always)]
        unsafe fn unpack<'thread>(
            words: *const u64,
            _: usize,
            _: Thread<'thread>,
        ) -> Self::InKernel<'thread> {
            // SAFETY: the host packed a buffer here, which outlives the launch.
            unsafe {
                let $buffer = unpack_buffer::<$element>(words);
                $view
            }
        }
    };
}

// SAFETY: the host's shared borrow keeps writers away.
unsafe impl<T: Plain> Parameter for &[T] {
    const SHAPE: Shape = Shape::read_only_buffer::<T>();
    buffer_of!(T as &'thread [T], |buffer| &*buffer);
    host_passes!(a buffer of T, to read);
}

// SAFETY: the host's exclusive borrow means that every access is a `Slot`'s.
unsafe impl<T: Plain> Parameter for &[Slot<T>] {
    const SHAPE: Shape = Shape::buffer::<T>();
    buffer_of!(Slot<T> as &'thread [Slot<T>], |buffer| &*buffer);
    host_passes!(a buffer of T, to write);
}

// SAFETY: writing through the pointer takes `unsafe` in the kernel.
unsafe impl<T: Plain> Parameter for *mut [T] {
    const SHAPE: Shape = Shape::buffer::<T>();
    buffer_of!(T as *mut [T], |buffer| buffer);
    host_passes!(a buffer of T, to write);
}

macro_rules! atomic_buffers {
    ($($atomic:ty: $number:ty),*) => {$(
        // SAFETY: the host's exclusive borrow means that every access is atomic.
        unsafe impl Parameter for &[$atomic] {
            const SHAPE: Shape = Shape::buffer::<$atomic>();
            buffer_of!($atomic as &'thread [$atomic], |buffer| &*buffer);
            host_passes!(a buffer of $number, to write);
        }

        // SAFETY: the host's exclusive borrow means that every access to the one number is atomic.
        unsafe impl Parameter for &$atomic {
            const SHAPE: Shape = Shape::buffer::<$atomic>();
            buffer_of!($atomic as &'thread $atomic, |buffer| match &*buffer {
                [only] => only,
                _ => panic!("the buffer for a single atomic must hold exactly one number"),
            });
            host_passes!(a buffer of $number, to write);
        }
    )*};
}

atomic_buffers!(AtomicU32: u32, AtomicI32: i32, AtomicU64: u64, AtomicI64: i64, AtomicF32: f32, AtomicF64: f64);
