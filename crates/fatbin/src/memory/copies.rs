//! A stream's copies and fills.

use std::mem::MaybeUninit;

use crate::transfer::{self, bytes_of};
use crate::{Destination, Error, Plain, Result, Source, Stream, untyped};

/// Copies and fills.
impl Stream {
    /// Copies between buffers, [`Pinned`](crate::Pinned) memory and views of them, in any direction.
    ///
    /// It is only queued if it is within this GPU, or between that and another of its vendor or their pinned memory.
    /// The host does any other copy, and waits for the work that is in the way.
    ///
    /// # Errors
    /// If the lengths differ, or a side is on a GPU and neither is this stream's. Where the host waits, it also gets
    /// the panic of a kernel in that work.
    pub fn copy<T: Plain>(
        &self,
        to: &mut impl Destination<Element = T>,
        from: &impl Source<Element = T>,
    ) -> Result<()> {
        let (to, to_len) = to.elements();
        let (from, from_len) = from.elements();
        check_lengths(to_len, from_len)?;
        // SAFETY: one is borrowed mutably, so they do not overlap.
        unsafe { transfer::copy(self, to, from) }
    }

    /// Copies `values` from ordinary memory.
    ///
    /// On a GPU they go through pinned memory, and this returns while the last 4 MiB or more are on their way.
    ///
    /// # Errors
    /// If the lengths differ, `to` is on another GPU, or the host has no room for pinned memory.
    pub fn write<T: Plain>(
        &self,
        to: &mut impl Destination<Element = T>,
        values: &[T],
    ) -> Result<()> {
        let (to, len) = to.elements();
        check_lengths(len, values.len())?;
        // SAFETY: it is borrowed mutably, and has the size of `values`.
        unsafe { transfer::write(self, to, bytes_of(values)) }
    }

    /// Waits for this stream and for the work that writes `from`, and copies it to `values`.
    ///
    /// # Errors
    /// If the lengths differ, `from` is on another GPU, or the host has no room for pinned memory, and the panic of a
    /// kernel that it has waited for.
    pub fn read<T: Plain>(&self, from: &impl Source<Element = T>, values: &mut [T]) -> Result<()> {
        // SAFETY: only whole values are written, or on an error a part of one; any bytes are a `T`.
        let room = unsafe { &mut *(std::ptr::from_mut(values) as *mut [MaybeUninit<T>]) };
        self.read_into(from, room)
    }

    /// As [`read`](Self::read), to a new vector.
    ///
    /// # Errors
    /// If the host has no room for the vector, and those of [`read`](Self::read).
    pub fn to_vec<T: Plain>(&self, from: &impl Source<Element = T>) -> Result<Vec<T>> {
        let (span, len) = from.elements();
        let mut values = Vec::new();
        let out_of_memory = |_| Error::out_of_host_memory(span.bytes);
        values.try_reserve_exact(len).map_err(out_of_memory)?;
        self.read_into(from, &mut values.spare_capacity_mut()[..len])?;
        // SAFETY: the read has set them all.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    /// Sets every element to zero.
    ///
    /// # Errors
    /// If `to` is on another GPU.
    pub fn zero(&self, to: &mut impl Destination) -> Result<()> {
        let (to, _) = to.elements();
        // SAFETY: it is borrowed mutably, and zeros are plain data of any type.
        unsafe { untyped::zero(self, to) }
    }

    /// Sets every element to `value`.
    ///
    /// # Errors
    /// If `to` is on another GPU, or the host has no room for pinned memory.
    pub fn fill<T: Plain>(&self, to: &mut impl Destination<Element = T>, value: T) -> Result<()> {
        let (to, _) = to.elements();
        // SAFETY: it is borrowed mutably, and holds `T`s.
        unsafe { transfer::fill(self, to, value) }
    }

    fn read_into<T: Plain>(
        &self,
        from: &impl Source<Element = T>,
        room: &mut [MaybeUninit<T>],
    ) -> Result<()> {
        let (from, len) = from.elements();
        check_lengths(room.len(), len)?;
        // SAFETY: `room` has the size of `from`, which is borrowed.
        unsafe {
            let bytes = std::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), from.bytes);
            transfer::read(self, bytes, from)
        }
    }
}

pub fn check_lengths(to: usize, from: usize) -> Result<()> {
    if to == from {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!(
        "cannot copy {from} elements to {to}: take a view of the longer side"
    )))
}
