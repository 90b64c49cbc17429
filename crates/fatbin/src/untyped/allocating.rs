//! New memory, from the CPU's heap or a GPU's pool.

use std::alloc::{self, Layout};
use std::sync::Arc;

use fatbin_device::Aligned;

use super::allocation::{Allocation, Origin};
use super::{Span, zero};
use crate::backend::{Address, Place};
use crate::order::Ledger;
use crate::{Result, Stream};

/// What new memory holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Zeros,
    /// Some values. Only for a device's own memory.
    Any,
    /// Nothing that may be read.
    Unset,
}

/// For a `const` block, so that a type which no device's memory suits does not compile.
pub const fn check_alignment<T>() {
    assert!(
        align_of::<T>() <= 256,
        "GPU drivers align memory to 256 bytes at most"
    );
}

impl Allocation {
    /// For `len` elements, whose first use is on `stream`.
    pub fn new<T>(
        stream: &Stream,
        place: Place,
        len: usize,
        contents: Contents,
    ) -> Result<Arc<Self>> {
        const { check_alignment::<T>() };
        let device = stream.device();
        let out_of_memory = || device.out_of_memory(place, size_of::<T>().saturating_mul(len));
        // A kernel may view any buffer as aligned chunks.
        let layout = Layout::array::<T>(len)
            .and_then(|layout| layout.align_to(align_of::<Aligned<u8>>()))
            .map_err(|_| out_of_memory())?;
        let mut allocation = Self {
            device: device.clone(),
            place,
            // Like an empty `Vec`, an empty buffer has an aligned address that is not null.
            address: layout.align(),
            bytes: layout.size(),
            ledger: Ledger::default(),
            origin: Origin::Nowhere,
        };
        if layout.size() == 0 {
            return Ok(Arc::new(allocation));
        }
        let Some(on_gpu) = stream.on_gpu() else {
            allocation.address = allocate_on_heap(layout, contents).ok_or_else(out_of_memory)?;
            allocation.origin = Origin::Heap(layout);
            return Ok(Arc::new(allocation));
        };

        // The host uses pinned memory first, and is in order with no stream.
        let first_user = (place == Place::Device).then_some(&on_gpu.timeline);
        let block = on_gpu
            .gpu
            .store
            .allocate(place, layout.size(), first_user)?;
        let block = block.ok_or_else(out_of_memory)?;
        allocation.address = block.address;
        allocation.ledger = Ledger::after(block.busy_until);
        allocation.origin = Origin::Pool {
            block_bytes: block.bytes,
        };
        let allocation = Arc::new(allocation);
        if contents == Contents::Zeros {
            // SAFETY: nothing else has the allocation yet.
            unsafe { zero(stream, Span::of(&allocation))? };
        }
        Ok(allocation)
    }
}

/// `layout` is not empty.
fn allocate_on_heap(layout: Layout, contents: Contents) -> Option<Address> {
    assert_ne!(layout.size(), 0);
    let allocate = match contents {
        Contents::Zeros | Contents::Any => alloc::alloc_zeroed,
        Contents::Unset => alloc::alloc,
    };
    // SAFETY: the size is not zero.
    let start = unsafe { allocate(layout) };
    if start.is_null() {
        return None;
    }
    crate::os::ask_for_huge_pages(start, layout.size());
    Some(start.expose_provenance())
}
