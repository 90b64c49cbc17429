//! Untyped memory, and the ledger of its uses.

use std::alloc::{self, Layout};
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use fatbin_device::Aligned;

use super::{Span, heap};
use crate::backend::{Address, Place};
use crate::gpu::Owner;
use crate::gpu::pool::Block;
use crate::order::Ledger;
use crate::{Device, Error, Result, Stream};

pub struct Allocation {
    pub device: Device,
    pub place: Place,
    pub address: Address,
    pub bytes: usize,
    pub ledger: Ledger,
    origin: Origin,
}

enum Origin {
    /// It is empty.
    Nowhere,
    /// Of the CPU.
    Heap(Layout),
    Pool {
        block_bytes: usize,
    },
    Loan(Owner),
}

/// What new memory holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Zeros,
    /// Some values. Only for a device's own memory.
    Any,
    /// Nothing that may be read.
    Unset,
}

impl Allocation {
    /// For `len` elements, whose first use is on `stream`.
    pub fn new<T>(
        stream: &Stream,
        place: Place,
        len: usize,
        contents: Contents,
    ) -> Result<Arc<Self>> {
        const {
            assert!(
                align_of::<T>() <= 256,
                "GPU drivers align memory to 256 bytes at most"
            )
        };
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
            allocation.address = heap::allocate(layout, contents).ok_or_else(out_of_memory)?;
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
            unsafe { crate::transfer::zero(stream, Span::of(&allocation))? };
        }
        Ok(allocation)
    }

    /// # Safety
    /// As for [`Buffer::from_raw`](super::Buffer::from_raw).
    pub unsafe fn borrowed(device: &Device, address: Address, bytes: usize, owner: Owner) -> Self {
        Self {
            device: device.clone(),
            place: Place::Device,
            address,
            bytes,
            ledger: Ledger::default(),
            origin: Origin::Loan(owner),
        }
    }

    /// Whether the host can use its addresses as pointers.
    pub fn is_on_host(&self) -> bool {
        self.place == Place::Pinned || self.device.gpu().is_none()
    }

    /// Whether it came from [`Self::borrowed`].
    pub fn is_borrowed(&self) -> bool {
        matches!(self.origin, Origin::Loan(_))
    }

    /// The error for a device that cannot use it.
    pub fn belongs_elsewhere(what: &str, device: &Device) -> Error {
        Error::InvalidArgument(format!(
            "{what} on {} was given a buffer of another device: copy it over with `Buffer::copy_to`",
            device.id()
        ))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let origin = std::mem::replace(&mut self.origin, Origin::Nowhere);
        match (origin, self.device.gpu()) {
            (Origin::Heap(layout), _) => {
                // SAFETY: it was allocated with this layout, and all uses of the heap end within their calls.
                unsafe { alloc::dealloc(with_exposed_provenance_mut(self.address), layout) }
            }
            (Origin::Pool { block_bytes }, Some(gpu)) => gpu.store.pool(self.place).put(Block {
                address: self.address,
                bytes: block_bytes,
                busy_until: self.ledger.last_uses(),
            }),
            (Origin::Loan(owner), Some(gpu)) => {
                gpu.store.return_loan(owner, self.ledger.last_uses());
            }
            _ => {}
        }
    }
}
