//! The host's side of a kernel: its description, and its arguments packed for a launch.

#![allow(missing_docs, reason = "exported only through `__private`")]

use core::any::Any;
use core::mem::MaybeUninit;
use core::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::vec::Vec;

use smallvec::SmallVec;

use crate::entry::Geometry;

/// A kernel with its arguments, ready for `Device::launch`.
///
/// On the host, a `#[kernel]` function returns one of these. It borrows the buffers it was given.
#[must_use = "a kernel runs only when its call is passed to `launch`"]
pub struct Call<'a> {
    packed: Packed<'a>,
}

impl core::fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Call").field(&self.packed.kernel.name).finish()
    }
}

pub struct Kernel {
    pub name: &'static str,
    pub signature: &'static [u8],
    pub shared_bytes: usize,
    pub max_block_threads: u32,
    /// Runs a range of blocks on the calling thread; see `run_blocks`.
    pub run_blocks: unsafe fn(&Kernel, *const u64, Range<usize>),
}

static KERNELS: Mutex<Vec<&'static Kernel>> = Mutex::new(Vec::new());

pub fn register(kernel: &'static Kernel) {
    KERNELS.lock().unwrap_or_else(PoisonError::into_inner).push(kernel);
}

/// Every kernel that is linked into this program, for checking a code object when it is loaded.
pub fn kernels() -> Vec<&'static Kernel> {
    KERNELS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Words may hold a struct's padding, which has no value.
pub type Word = MaybeUninit<u64>;

pub struct Packed<'a> {
    pub kernel: &'static Kernel,
    pub words: SmallVec<[Word; 24]>,
    pub buffers: SmallVec<[BufferUse<'a>; 4]>,
}

pub struct BufferUse<'a> {
    /// The run time's own record of the allocation.
    pub allocation: &'a dyn Any,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Device memory that holds `T`s.
///
/// # Safety
/// The parts describe one allocation that `self` alone owns.
#[diagnostic::on_unimplemented(
    message = "this kernel takes a device buffer of `{T}` here, not `{Self}`",
    note = "make one with `Device::upload` or `Device::zeroed`; a `Sum` takes `Device::total`"
)]
pub unsafe trait Storage<T> {
    /// The address, the number of elements and the run time's record.
    fn parts(&self) -> (usize, usize, &dyn Any);
}

impl<'a> Packed<'a> {
    #[inline]
    pub fn new(kernel: &'static Kernel) -> Self {
        let words = SmallVec::from_elem(Word::uninit(), size_of::<Geometry>() / 8);
        Self { kernel, words, buffers: SmallVec::new() }
    }

    #[inline]
    pub(crate) fn push_value<T: Copy>(&mut self, value: T) {
        let start = self.words.len();
        self.words.resize(start + size_of::<T>().div_ceil(8), Word::zeroed());
        // SAFETY: the words from `start` on were just sized to hold a `T`.
        unsafe { self.words.as_mut_ptr().add(start).cast::<T>().write_unaligned(value) }
    }

    #[inline]
    pub(crate) fn push_buffer<T>(&mut self, storage: &'a dyn Storage<T>, access: Access) {
        let (address, len, allocation) = storage.parts();
        self.push_value([address, len]);
        self.buffers.push(BufferUse { allocation, access });
    }

    #[inline]
    pub fn set_geometry(&mut self, geometry: Geometry) {
        let words = &mut self.words[..size_of::<Geometry>() / 8];
        // SAFETY: `words` has the size and the alignment of a `Geometry`.
        unsafe { words.as_mut_ptr().cast::<Geometry>().write(geometry) }
    }

    /// # Safety
    /// Every parameter of the kernel has been packed, in order, and nothing else was changed.
    #[inline]
    pub unsafe fn into_call(self) -> Call<'a> {
        Call { packed: self }
    }

    #[inline]
    pub fn of(call: Call<'a>) -> Self {
        call.packed
    }
}
