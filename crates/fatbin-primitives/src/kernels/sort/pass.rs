//! The sizes and the numbers that the host and the three kernels of a pass agree on.

use fatbin_device::Plain;

use crate::kernels::tile::THREADS;

/// The values of a digit.
pub const DIGITS: usize = 256;
/// Enough to fill a GPU, and few enough for the registers of one block of `place_groups`.
pub const MAX_GROUPS: usize = 2048;

// Each thread of a block looks after one digit.
const _: () = assert!(DIGITS == THREADS);

/// The value beside a key that is sorted alone.
pub type NoValue = [u8; 0];

/// A tile's keys and then its values pass through the same shared memory.
const fn staged_bytes<K, V>() -> usize {
    assert!(
        size_of::<V>() <= 128,
        "a value may take 128 bytes: sort indices in place of large values"
    );
    match size_of::<K>() > size_of::<V>() {
        true => size_of::<K>(),
        false => size_of::<V>(),
    }
}

/// The keys that a thread holds. The more they are, the fewer writes cover only part of a cache line.
pub const fn items<K, V>() -> usize {
    // With the counts, two blocks then fit the 64 KiB of an AMD compute unit.
    const TILE_BYTES: usize = 24 << 10;
    match TILE_BYTES / THREADS / staged_bytes::<K, V>() {
        0 => 1,
        fitting @ 1..24 => fitting,
        _ => 24,
    }
}

/// How many keys would fill the shared memory that a tile needs.
#[allow(dead_code, reason = "only the host needs it")]
pub const fn staging_len<K, V>() -> usize {
    tile_len::<K, V>() * staged_bytes::<K, V>() / size_of::<K>()
}

/// The keys in a tile.
pub const fn tile_len<K, V>() -> usize {
    items::<K, V>() * THREADS
}

/// What the launches of a pass agree on.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Pass {
    /// The number of keys. A spare buffer may be longer.
    pub len: usize,
    /// A group has 2 to this power of tiles.
    pub group_bits: u32,
    /// Which digit of the keys it sorts by.
    pub place: u32,
}
