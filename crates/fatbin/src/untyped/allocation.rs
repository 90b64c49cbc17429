//! Untyped memory, and the ledger of its uses.

use std::alloc::{self, Layout};
use std::ptr::with_exposed_provenance_mut;

use crate::backend::{Address, Place};
use crate::gpu::Owner;
use crate::order::Ledger;
use crate::order::pool::Block;
use crate::{Device, Error};

pub struct Allocation {
    pub device: Device,
    pub place: Place,
    pub address: Address,
    pub bytes: usize,
    pub ledger: Ledger,
    pub(super) origin: Origin,
}

pub(super) enum Origin {
    /// It is empty.
    Nowhere,
    /// Of the CPU.
    Heap(Layout),
    Pool {
        block_bytes: usize,
    },
    Loan(Owner),
}

impl Allocation {
    /// # Safety
    /// As for [`Buffer::from_raw`](crate::Buffer::from_raw).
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
