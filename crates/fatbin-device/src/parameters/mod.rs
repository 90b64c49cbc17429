//! The types that a kernel may take.

mod block;
mod output;
mod partials;
mod portion;
mod shared;
mod slices;
mod sum;
mod symmetric;
mod thread;
mod tile;
mod values;
mod wave;

pub use block::Block;
pub use output::Output;
pub use partials::{Partials, Scanned};
pub use portion::{Indices, Portion};
pub use shared::Shared;
pub use sum::{Sum, SumSlots};
pub use symmetric::{Board, Neighbour, Symmetric};
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use symmetric::{SymmetricParts, SymmetricStorage};
pub use tile::Tile;
pub use wave::Wave;

use crate::Thread;
use crate::shape::Shape;

/// A type that a kernel may take.
///
/// # Safety
/// `pack` writes the words that `SHAPE` counts, and `unpack` makes of them a value that is sound to
/// give to every thread of a launch at once.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's parameter",
    label = "no way to pass this to a GPU",
    note = "the front page of `fatbin_device` lists what a kernel takes",
    note = "in place of `&mut [T]`, take `Output<T>`, `Portion<T>`, `Tile<T, R, C>` or `&[Slot<T>]`",
    note = "`Shared` holds `Slot`s or atomics, or arrays of them, such as `[Slot<f32>; 256]`"
)]
pub unsafe trait Parameter {
    /// The words and the shared memory that it takes.
    const SHAPE: Shape;

    /// `Self`, living no longer than the thread, whatever lifetime the kernel asked for.
    type InKernel<'thread>;

    /// # Safety
    /// `words` are this parameter's, and `shared_offset` is where its shared memory begins.
    unsafe fn unpack<'thread>(
        words: *const u64,
        shared_offset: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread>;

    /// What the launch function takes for it.
    #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
    type OnHost<'call>;

    /// Appends its words.
    #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
    fn pack<'call>(argument: Self::OnHost<'call>, packed: &mut crate::call::Packed<'call>);
}

/// The host's half of a [`Parameter`] impl.
macro_rules! host_passes {
    (a buffer of $element:ty, to read) => {
        super::host_passes!(
            &'call dyn crate::call::Storage<$element>,
            |buffer, packed| { packed.push_buffer(buffer, crate::call::Access::Read) }
        );
    };
    (a buffer of $element:ty, to write) => {
        super::host_passes!(
            &'call mut dyn crate::call::StorageMut<$element>,
            |buffer, packed| { packed.push_buffer(buffer, crate::call::Access::Write) }
        );
    };
    ($on_host:ty, |$argument:pat_param, $packed:pat_param| $pack:expr) => {
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        type OnHost<'call> = $on_host;

        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        #[inline]
        fn pack<'call>($argument: Self::OnHost<'call>, $packed: &mut crate::call::Packed<'call>) {
            $pack
        }
    };
}
use host_passes;

/// # Safety
/// `words` are the two of a buffer.
#[inline(always)]
unsafe fn unpack_buffer<T>(words: *const u64) -> *mut [T] {
    // SAFETY: the words are a buffer's address, which is not null even if it is empty, and its length, which fits an
    // allocation. The address is read as a pointer so that LLVM knows it is global memory.
    unsafe {
        let (start, len) = (
            words.cast::<*mut T>().read(),
            words.add(1).cast::<usize>().read(),
        );
        // LLVM knows these only of a slice that is an argument. Without them, each `get` would test for null.
        core::hint::assert_unchecked(!start.is_null());
        core::hint::assert_unchecked(
            size_of::<T>() == 0 || len <= isize::MAX as usize / size_of::<T>(),
        );
        core::ptr::slice_from_raw_parts_mut(start, len)
    }
}
