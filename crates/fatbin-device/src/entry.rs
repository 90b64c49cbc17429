//! How arguments reach a kernel.
//!
//! Every back end gets the same list of 8-byte words: a [`Geometry`], then each parameter in turn.
//! Structs are cut into words too, since rustc passes them to an AMD kernel by pointer.

#![allow(missing_docs, reason = "exported only through `__private`")]

use crate::Thread;
use crate::parameters::HasLayout;

/// The most words a launch may have: both vendors take 4 KiB of arguments, AMD's 256 hidden bytes included.
const MAX_WORDS: usize = 480;
/// Every supported GPU gives a block this much shared memory.
const MAX_SHARED_BYTES: usize = 40 * 1024;
/// The alignment of each `Shared` parameter.
pub const SHARED_ALIGN: usize = 16;

/// The words that open every launch. A launch past the drivers' limits is sent in parts, each with its own.
///
/// It holds more than it must, so that a thread has little to work out.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Geometry {
    /// Of the whole launch.
    pub threads: [usize; 3],
    pub first_thread: [usize; 3],
    /// 1 if blocks reach past `threads` along y or z, else 0.
    pub overhangs_y_or_z: u32,
    pub first_block: [u32; 3],
    pub block_size: [u32; 3],
    /// How many of `threads` are in this part. Even in whole blocks, a part has fewer than 2^32 along an axis.
    pub part_threads: [u32; 3],
}

/// What one parameter needs, or the sum of several.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub words: usize,
    pub shared_bytes: usize,
    /// The letter of the first word in a signature: a value, a pointer, or one that is only read.
    first_word: u8,
    /// Changes with the types behind the words.
    layout: u64,
}

impl Shape {
    pub(crate) const NOTHING: Self = Self {
        words: 0,
        shared_bytes: 0,
        first_word: b'v',
        layout: 0,
    };

    const fn of<T: HasLayout>() -> Self {
        Self {
            layout: T::LAYOUT.0,
            ..Self::NOTHING
        }
    }

    pub(crate) const fn value<T: HasLayout>() -> Self {
        Self {
            words: size_of::<T>().div_ceil(8),
            ..Self::of::<T>()
        }
    }

    /// An address and a length.
    pub(crate) const fn buffer<T: HasLayout>() -> Self {
        Self {
            words: 2,
            first_word: b'p',
            ..Self::of::<T>()
        }
    }

    /// As [`Self::buffer`], of memory that nothing writes while the kernel runs.
    pub(crate) const fn read_only_buffer<T: HasLayout>() -> Self {
        Self {
            first_word: b'r',
            ..Self::buffer::<T>()
        }
    }

    pub(crate) const fn shared<T>() -> Self {
        Self {
            shared_bytes: size_of::<T>().next_multiple_of(SHARED_ALIGN),
            layout: size_of::<T>() as u64,
            ..Self::NOTHING
        }
    }

    /// The geometry and the first `count` parameters, which is also where the next one begins.
    pub const fn first(parameters: &[Self], count: usize) -> Self {
        let mut sum = Self::value::<Geometry>();
        let mut index = 0;
        while index < count {
            sum.words += parameters[index].words;
            sum.shared_bytes += parameters[index].shared_bytes;
            sum.layout = (sum.layout ^ parameters[index].layout).wrapping_mul(0x0100_0000_01b3);
            index += 1;
        }
        assert!(
            sum.words <= MAX_WORDS,
            "a kernel's arguments may take 3752 bytes: pass large data in a buffer"
        );
        assert!(
            sum.shared_bytes <= MAX_SHARED_BYTES,
            "a kernel may use 40 KiB of shared memory: use smaller tiles"
        );
        sum
    }
}

/// How many hex digits a signature begins with.
pub const SIGNATURE_DIGITS: usize = 32;

/// The text that each code object carries per kernel. `fatbin_format::Signature` describes it, and reads it.
pub const fn signature<const LEN: usize>(
    source: u64,
    max_block_threads: u32,
    parameters: &[Shape],
) -> [u8; LEN] {
    let layout = Shape::first(parameters, parameters.len()).layout;
    let number = (source as u128) << 64 | (layout << 16 | max_block_threads as u64) as u128;
    let mut text = [b'v'; LEN];
    let mut index = 0;
    while index < SIGNATURE_DIGITS {
        text[index] = b"0123456789abcdef"[(number >> (124 - 4 * index)) as usize & 0xf];
        index += 1;
    }
    index = 0;
    while index < parameters.len() {
        if parameters[index].words > 0 {
            text[SIGNATURE_DIGITS + Shape::first(parameters, index).words] =
                parameters[index].first_word;
        }
        index += 1;
    }
    text
}

/// A kernel's body. `#[kernel]` implements this for a type that it makes.
pub trait Entry {
    /// Whether the kernel has shared memory, and so may wait at a barrier.
    const COOPERATES: bool;

    /// Unpacks the arguments and runs one thread.
    ///
    /// # Safety
    /// `words` are those of a `Call` to this kernel, whose buffers are live on this device, and no
    /// other thread of the launch has this thread's position.
    unsafe fn run(words: *const u64, thread: Thread<'_>);
}

/// Runs one thread, unless it only fills up the last block and no barrier needs it.
///
/// # Safety
/// As for [`Entry::run`].
#[inline(always)]
pub(crate) unsafe fn run_thread<K: Entry>(words: *const u64, thread: Thread<'_>) {
    if K::COOPERATES || thread.is_inside() {
        // SAFETY: the caller's promise.
        unsafe { K::run(words, thread) }
    }
}
