//! What a kernel's parameters need of a launch.

#![allow(missing_docs, reason = "exported only through `__private`")]

use crate::geometry::Geometry;
use crate::layout::HasLayout;

/// The most words a launch may have: both vendors take 4 KiB of arguments, AMD's 256 hidden bytes included.
pub const MAX_WORDS: usize = 480;
/// What the CPU gives a block, which is more than any GPU does.
pub const MAX_SHARED_BYTES: usize = 1024 * 1024;
/// The most shared memory that code may declare on every GPU. Only a launch can ask for more.
pub const MAX_DECLARED_SHARED_BYTES: usize = 48 * 1024;
/// The alignment of each `Shared` parameter.
pub const SHARED_ALIGN: usize = 16;

pub(crate) const fn check_shared_alignment<T>() {
    assert!(
        align_of::<T>() <= SHARED_ALIGN,
        "a type in shared memory may be aligned to 16 bytes at most"
    );
}

/// Which threads wait for each other, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meeting {
    Nobody,
    Wave,
    Block,
}

/// What one parameter needs, or the sum of several.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub words: usize,
    /// Without the arrays whose length a launch chooses. Those come after all the others.
    pub shared_bytes: usize,
    meeting: Meeting,
    /// The letters of its first words in a signature: a value, a pointer, or one that is only read. The rest are values.
    pub(crate) letters: &'static [u8],
    /// Changes with the types behind the words.
    pub(crate) layout: u64,
}

impl Shape {
    pub(crate) const NOTHING: Self = Self {
        words: 0,
        shared_bytes: 0,
        meeting: Meeting::Nobody,
        letters: b"",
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
            letters: b"p",
            ..Self::of::<T>()
        }
    }

    /// As [`Self::buffer`], of memory that nothing writes while the kernel runs.
    pub(crate) const fn read_only_buffer<T: HasLayout>() -> Self {
        Self {
            letters: b"r",
            ..Self::buffer::<T>()
        }
    }

    /// A buffer, two that are only read, and a value.
    pub(crate) const fn symmetric<T: HasLayout>() -> Self {
        Self {
            words: 7,
            letters: b"pvrvr",
            ..Self::of::<T>()
        }
    }

    /// With this many more words that hold values.
    pub(crate) const fn and_words(mut self, words: usize) -> Self {
        self.words += words;
        self
    }

    pub(crate) const fn meeting(meeting: Meeting) -> Self {
        Self {
            meeting,
            ..Self::NOTHING
        }
    }

    /// A `T` in shared memory.
    pub(crate) const fn shared<T>() -> Self {
        Self {
            shared_bytes: size_of::<T>().next_multiple_of(SHARED_ALIGN),
            ..Self::shared_slice::<T>().without_words()
        }
    }

    /// A word that holds the offset and the length of a slice of `T` in shared memory.
    pub(crate) const fn shared_slice<T>() -> Self {
        assert!(size_of::<T>() > 0, "`Shared` must hold something");
        check_shared_alignment::<T>();
        Self {
            words: 1,
            layout: size_of::<T>() as u64,
            ..Self::meeting(Meeting::Block)
        }
    }

    const fn without_words(self) -> Self {
        Self { words: 0, ..self }
    }

    /// Whether the threads that only fill up the last blocks must run too.
    pub const fn runs_whole_blocks(self) -> bool {
        !matches!(self.meeting, Meeting::Nobody)
    }

    pub const fn has_barrier(self) -> bool {
        matches!(self.meeting, Meeting::Block)
    }

    /// How much of its shared memory the GPU code declares. The launch adds the rest.
    pub const fn declared_shared_bytes(self) -> usize {
        if self.shared_bytes <= MAX_DECLARED_SHARED_BYTES {
            self.shared_bytes
        } else {
            0
        }
    }

    /// The geometry and the first `count` parameters, which is also where the next one begins.
    pub const fn first(parameters: &[Self], count: usize) -> Self {
        let mut sum = Self::value::<Geometry>();
        let mut index = 0;
        while index < count {
            sum.words += parameters[index].words;
            sum.shared_bytes += parameters[index].shared_bytes;
            if parameters[index].meeting as u8 > sum.meeting as u8 {
                sum.meeting = parameters[index].meeting;
            }
            sum.layout = (sum.layout ^ parameters[index].layout).wrapping_mul(0x0100_0000_01b3);
            index += 1;
        }
        assert!(
            sum.words <= MAX_WORDS,
            "a kernel's arguments may take 3752 bytes: pass large data in a buffer"
        );
        assert!(
            sum.shared_bytes <= MAX_SHARED_BYTES,
            "no device gives a block more than 1 MiB of shared memory: use smaller tiles"
        );
        sum
    }
}
