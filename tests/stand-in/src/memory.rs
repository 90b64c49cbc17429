//! Allocations, which are all on the host's heap, and which addresses a call may use.

use crate::codes::{OUT_OF_MEMORY, Outcome};
use crate::log::require;
use crate::machine::{Machine, Thing};

/// What each byte of new memory holds.
pub const JUNK: u8 = 0x55;

pub struct Allocation {
    /// Of this type for its alignment.
    words: Vec<u128>,
    bytes: usize,
}

impl Allocation {
    pub fn filled(bytes: usize, byte: u8) -> Self {
        let word = u128::from_ne_bytes([byte; _]);
        let words = vec![word; bytes.div_ceil(size_of::<u128>())];
        Self { words, bytes }
    }

    /// What a caller gets who asks for `bytes` where there is so much `room`.
    pub fn of_junk(bytes: usize, room: usize) -> Outcome<Self> {
        require(bytes > 0, "an empty allocation")?;
        if bytes > room {
            return Err(OUT_OF_MEMORY);
        }
        Ok(Self::filled(bytes, JUNK))
    }

    pub fn address(&self) -> usize {
        self.words.as_ptr().expose_provenance()
    }
}

/// The kind of memory that an address must be in.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Device(usize),
    Pinned,
}

impl Machine {
    /// Whether a range lies in one allocation.
    pub fn is_inside(&self, place: Place, address: usize, len: usize) -> bool {
        let Some((start, (owner, thing))) = self.things.range(..=address).next_back() else {
            return false;
        };
        let (its_place, its_end) = match thing {
            Thing::Memory(allocation) => (Place::Device(*owner), start + allocation.bytes),
            Thing::Pinned(allocation) => (Place::Pinned, start + allocation.bytes),
            Thing::Mapped(mapped) => (Place::Device(*owner), mapped.range.end),
            _ => return false,
        };
        place == its_place && address + len <= its_end
    }

    /// Whether a kernel on `device` may use a range.
    pub fn is_in_reach(&self, device: usize, address: usize, len: usize) -> bool {
        let is_on = |owner| self.is_inside(Place::Device(owner), address, len);
        let is_on_peer = |&(from, to): &_| from == device && is_on(to);
        is_on(device) || self.peers.iter().any(is_on_peer)
    }

    /// A pointer that is good for `len` bytes, until their allocation is removed.
    pub fn range(&self, place: Place, address: usize, len: usize) -> Outcome<*mut u8> {
        let otherwise = "a range is not inside one allocation of the right kind";
        require(self.is_inside(place, address, len), otherwise)?;
        Ok(address as *mut u8)
    }

    pub fn total_bytes(&self, device: usize) -> usize {
        self.setup.gpus[device].memory_bytes()
    }

    pub fn free_bytes(&self, device: usize) -> usize {
        let mut taken = 0;
        for (owner, thing) in self.things.values() {
            if let Thing::Memory(allocation) = thing
                && *owner == device
            {
                taken += allocation.bytes;
            }
        }
        self.total_bytes(device).saturating_sub(taken)
    }
}
