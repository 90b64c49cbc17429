use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use fatbin_device::__private::Access;

use super::sealed::Elements;
use super::{Destination, Source};
use crate::backend::Place;
use crate::untyped::{Allocation, Contents, Span, wait_for_others};
use crate::{Device, Plain, Result, Stream};

/// Host memory that a GPU copies by itself, at the full rate of its bus, while the host goes on.
///
/// A copy borrows it only until the copy is queued. The host gets at the elements through
/// [`as_slice`](Self::as_slice) and [`as_mut_slice`](Self::as_mut_slice), which first wait for the copies that are in
/// their way. So there is no guard to forget, and it may be dropped at any time, which does not wait.
///
/// ```
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let stream = device.new_stream()?;
/// let mut on_host = device.pinned::<u32>(3)?;
/// let mut on_device = stream.temporary(3)?;
/// on_host.as_mut_slice()?.copy_from_slice(&[1, 2, 3]);
/// stream.copy(&mut on_device, &on_host)?;
/// stream.copy(&mut on_host.view_mut(..2)?, &on_device.view(1..)?)?;
/// assert_eq!(on_host.as_slice()?, [2, 3, 3]);
/// # Ok(()) }
/// ```
pub struct Pinned<T> {
    allocation: Arc<Allocation>,
    len: usize,
    elements: PhantomData<T>,
}

impl Device {
    /// `len` zeros in pinned memory. To pin takes long, so keep it for many copies.
    ///
    /// # Errors
    /// If the host has no room.
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::new(&self.default_stream(), len, Contents::Zeros)
    }
}

impl<T: Plain> Pinned<T> {
    /// With `Contents::Unset`, every element must be written before the program gets it.
    pub(crate) fn new(stream: &Stream, len: usize, contents: Contents) -> Result<Self> {
        Ok(Self {
            allocation: Allocation::new::<T>(stream, Place::Pinned, len, contents)?,
            len,
            elements: PhantomData,
        })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the copies to it.
    ///
    /// # Errors
    /// The panic of a kernel that came before one of them, as [`Stream::synchronize`] would give it.
    pub fn as_slice(&self) -> Result<&[T]> {
        let span = Span::of(&self.allocation);
        wait_for_others(span, Access::Read, None)?;
        // SAFETY: the elements are set, no copy writes them, and a new one would need `self` mutably.
        Ok(unsafe { std::slice::from_raw_parts(span.pointer(), self.len) })
    }

    /// Waits for the copies to it and from it.
    ///
    /// # Errors
    /// Those of [`as_slice`](Self::as_slice).
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        let span = Span::of(&self.allocation);
        wait_for_others(span, Access::Write, None)?;
        // SAFETY: the elements are set, no copy uses them, and a new one would need `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(span.pointer(), self.len) })
    }
}

impl<T> Elements for Pinned<T> {
    fn elements(&self) -> (Span<'_>, usize) {
        (Span::of(&self.allocation), self.len)
    }
}

impl<T: Plain> Source for Pinned<T> {
    type Element = T;
}

impl<T: Plain> Destination for Pinned<T> {}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.allocation.device.id();
        write!(f, "Pinned({} elements for {device})", self.len)
    }
}
