use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use fatbin_device::__private::Access;

use super::Allocation;
use crate::backend::Address;
use crate::order::Claim;
use crate::{Error, Result};

/// Bytes that lie within one allocation. Whether they may be written is up to the type that gave the span.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) address: Address,
    pub(crate) bytes: usize,
}

impl<'a> Span<'a> {
    pub(crate) fn of(allocation: &'a Arc<Allocation>) -> Self {
        Self {
            allocation,
            address: allocation.address,
            bytes: allocation.bytes,
        }
    }

    pub(crate) fn range(self) -> Range<Address> {
        self.address..self.address + self.bytes
    }

    /// # Panics
    /// Unless `offsets` are within it.
    pub(crate) fn part(self, offsets: Range<usize>) -> Self {
        assert!(offsets.start <= offsets.end && offsets.end <= self.bytes);
        Self {
            address: self.address + offsets.start,
            bytes: offsets.len(),
            ..self
        }
    }

    /// Of a span of `len` elements, those in `range`, and how many they are.
    pub(crate) fn elements_in<T>(
        self,
        len: usize,
        range: impl RangeBounds<usize>,
    ) -> Result<(Self, usize)> {
        // One past `usize::MAX` must not wrap.
        let start = match range.start_bound() {
            Bound::Included(&first) => first as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len as u128,
        };
        if start > end || end > len as u128 {
            return Err(Error::InvalidArgument(format!(
                "the range {start}..{end} is not within {len} elements"
            )));
        }
        let start = start as usize;
        let end = end as usize;
        let part = self.part(start * size_of::<T>()..end * size_of::<T>());
        Ok((part, end - start))
    }

    pub(crate) fn claim(self, access: Access) -> Claim<'a> {
        Claim {
            ledger: &self.allocation.ledger,
            range: self.range(),
            access,
        }
    }

    pub(crate) fn pointer<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address)
    }
}
