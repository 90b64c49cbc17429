//! Memory on a device or pinned on the host, and views of parts of it.
//!
//! Each type's file also has the methods of [`Device`](crate::Device) and [`Stream`](crate::Stream) that make one.

mod buffer;
mod copies;
mod download;
mod peer;
mod pinned;
mod view;

pub use buffer::Buffer;
pub use copies::check_lengths;
pub use download::Download;
pub use peer::{PeerView, Reached};
pub use pinned::Pinned;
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
        fn elements(&self) -> (crate::untyped::Span<'_>, usize);
    }
}
