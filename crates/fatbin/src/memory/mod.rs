//! Memory on a device or pinned on the host, and views of parts of it.
//!
//! From the bottom up: an untyped [`Allocation`], a [`Span`] of one, and the public types. A GPU's allocations come
//! from its [`pool`](crate::gpu::pool).

mod allocation;
mod buffer;
mod heap;
mod peer;
mod pinned;
mod span;
mod view;

pub use allocation::{Allocation, Contents};
pub use buffer::Buffer;
pub use peer::{PeerView, Reached};
pub use pinned::Pinned;
pub use span::Span;
pub use view::{OnDevice, OnHost, View, ViewMut};

use crate::Plain;

/// What a [`Stream`](crate::Stream) can copy from: a [`Buffer`], [`Pinned`] memory, or a view of either.
pub trait Source: sealed::Elements {
    /// The type of its elements.
    type Element: Plain;
}

/// What a [`Stream`](crate::Stream) can copy to: a [`Buffer`], [`Pinned`] memory, or a [`ViewMut`] of either.
pub trait Destination: Source {}

pub(crate) mod sealed {
    pub trait Elements {
        /// Their memory, and how many they are.
        fn elements(&self) -> (super::Span<'_>, usize);
    }
}
