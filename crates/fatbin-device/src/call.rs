//! The host's side of a kernel: its arguments, packed for a launch.

#![allow(missing_docs, reason = "exported only through `__private`")]

use core::any::{Any, type_name};
use core::mem::MaybeUninit;
use core::ops::Range;
use std::format;
use std::string::String;

use smallvec::SmallVec;

use crate::Thread;
use crate::entry::Entry;
use crate::geometry::Geometry;
use crate::registry::Kernel;
use crate::shape::{SHARED_ALIGN, Shape};

/// A kernel with its arguments, ready for `Device::launch`.
///
/// On the host, a `#[kernel]` function returns one of these. It borrows the buffers it was given.
///
/// ```
/// use fatbin_device::{Call, kernel, println};
///
/// #[kernel]
/// pub fn greet(number: u32) {
///     println!("hello, {number}");
/// }
///
/// // Nothing runs yet.
/// let call: Call<'_> = greet(7);
/// ```
#[must_use = "a kernel runs only when its call is passed to `launch`"]
pub struct Call<'a> {
    packed: Packed<'a>,
}

impl core::fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Call").field(&self.packed.kernel.name).finish()
    }
}

/// Words may hold a struct's padding, which has no value.
pub type Word = MaybeUninit<u64>;

pub struct Packed<'a> {
    pub kernel: &'static Kernel,
    pub words: SmallVec<[Word; 24]>,
    pub buffers: SmallVec<[BufferUse<'a>; 4]>,
    /// All that a block needs.
    pub shared_bytes: usize,
    /// Whether the words lead to memory that `buffers` does not list, which is there only while the call borrows.
    pub reaches_other_ranks: bool,
    /// The path and the arguments of an instance that no crate lists. `kernel` is then [`UNLISTED`].
    unlisted: Option<&'static str>,
}

/// Stands in for an instance that has no code.
static UNLISTED: Kernel = {
    struct Unlisted;

    impl Entry for Unlisted {
        const SOURCE: u64 = 0;
        const PARAMETERS: &[Shape] = &[];

        unsafe fn run(_: *const u64, _: Thread<'_>) {
            panic!("`instances!` does not list this instance");
        }
    }

    Kernel::of::<Unlisted>("<unlisted>", "", &[])
};

pub struct BufferUse<'a> {
    /// The run time's own record of the allocation.
    pub allocation: &'a dyn Any,
    /// The addresses of the part that the kernel gets.
    pub range: Range<usize>,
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
/// The parts describe elements of one allocation, which nothing else writes while `self` is borrowed.
#[diagnostic::on_unimplemented(
    message = "this kernel takes a device buffer of `{T}` here, not `{Self}`",
    note = "make one with `Device::upload` or `Device::zeroed`; a `Sum` takes `Device::total`"
)]
pub unsafe trait Storage<T> {
    /// The address, the number of elements and the run time's record.
    fn parts(&self) -> (usize, usize, &dyn Any);
}

/// Device memory that a kernel may write.
///
/// # Safety
/// Nothing else uses the elements while `self` is borrowed mutably.
#[diagnostic::on_unimplemented(
    message = "this kernel writes a device buffer of `{T}` here, which `{Self}` is not",
    note = "pass a `Buffer` or a `ViewMut`; a `Sum` takes `Device::total`"
)]
pub unsafe trait StorageMut<T>: Storage<T> {}

impl<'a> Packed<'a> {
    #[inline]
    pub fn new(kernel: &'static Kernel) -> Self {
        let words = SmallVec::from_elem(Word::uninit(), size_of::<Geometry>() / 8);
        Self {
            kernel,
            words,
            buffers: SmallVec::new(),
            shared_bytes: kernel.shape.shared_bytes,
            reaches_other_ranks: false,
            unlisted: None,
        }
    }

    /// For the instance `K` of a generic kernel.
    #[inline]
    pub fn for_instance<K: 'static>() -> Self {
        match Kernel::listed::<K>() {
            Some(kernel) => Self::new(kernel),
            None => Self {
                unlisted: Some(type_name::<K>()),
                ..Self::new(&UNLISTED)
            },
        }
    }

    /// # Errors
    /// The message for an instance that no crate lists.
    #[inline]
    pub fn check_is_listed(&self) -> Result<(), String> {
        match self.unlisted {
            None => Ok(()),
            Some(instance) => Err(format!(
                "this instance of a generic kernel has no code: add `fatbin_device::instances!({instance});` to the kernel crate; if it is there, link that crate with `use its_name as _;`"
            )),
        }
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
        self.buffers.push(BufferUse {
            allocation,
            range: address..address + len * size_of::<T>(),
            access,
        });
    }

    /// Numbers too large for the word make `shared_bytes` so large that every device refuses the call.
    #[inline]
    pub(crate) fn push_shared_slice<T>(&mut self, len: usize) {
        self.push_value([self.shared_bytes as u32, len as u32]);
        let bytes = len.saturating_mul(size_of::<T>());
        let padded = bytes.checked_next_multiple_of(SHARED_ALIGN);
        self.shared_bytes = self.shared_bytes.saturating_add(padded.unwrap_or(bytes));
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

/// Makes the words of a call those of one part of its launch.
#[inline]
pub fn set_geometry(words: &mut [Word], geometry: Geometry) {
    let words = &mut words[..size_of::<Geometry>() / 8];
    // SAFETY: `words` has the size and the alignment of a `Geometry`.
    unsafe { words.as_mut_ptr().cast::<Geometry>().write(geometry) }
}
