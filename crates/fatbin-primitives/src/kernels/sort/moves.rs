//! Moves keys and values to their places.

use fatbin_device::{Partials, Plain, Shared, Slot, Thread, Wave, kernel};

use super::pass::{DIGITS, Pass, items, tile_len};
use super::rank::{self, Counts};
use crate::Key;
use crate::kernels::tile::{self, MAX_ITEMS, THREADS};

/// In a block, with waves of 32 lanes or more.
const MAX_WIDE_WAVES: usize = THREADS / 32;
/// In a block, on any GPU.
pub const MAX_WAVES: usize = THREADS / 8;

/// Each block moves one tile. `staging` has `staging_len` keys.
///
/// `more_counts` has `MAX_WAVES` where waves may be narrower than 32, and takes no room on other devices.
#[kernel(block = [THREADS as u32])]
pub fn move_keys<K: Key, V: Plain>(
    thread: Thread,
    wave: Wave<'_>,
    counts: Shared<[Counts; MAX_WIDE_WAVES]>,
    partials: Shared<Partials<u32>>,
    shifts: Shared<Shifts>,
    staging: Shared<[Slot<K>]>,
    more_counts: Shared<[Counts]>,
    pass: Pass,
    before_tiles: &[u32],
    group_places: &[u64],
    keys: &[K],
    values: &[V],
    new_keys: &[Slot<K>],
    new_values: &[Slot<V>],
) {
    let tile = thread.block_position()[0];
    let tile_len = const { tile_len::<K, V>() };
    let job = Move {
        place: pass.place,
        keys: &keys[tile * tile_len..pass.len],
        values: &values[tile * tile_len..pass.len],
        new_keys: &new_keys[..pass.len],
        new_values: &new_values[..pass.len],
        before_tile: &before_tiles[tile * DIGITS..][..DIGITS],
        group_places: &group_places[(tile >> pass.group_bits) * DIGITS..][..DIGITS],
    };
    if wave.size() == 1 {
        if thread.index_in_block() == 0 {
            job.one_by_one();
        }
        return;
    }
    let counts = match wave.size() {
        ..32 => &more_counts[..wave.count_in_block()],
        _ => &counts[..wave.count_in_block()],
    };
    let (keys, indices) = job.rank(thread, wave, counts, partials, &shifts);
    let staged_keys = Move::<K, V>::stage(&staging, keys, indices);
    let values = job.load_values(wave);
    staging.barrier();
    let digits = job.write_keys(thread, staged_keys, &shifts);
    if size_of::<V>() > 0 {
        let staging = staging.reuse_as::<V>();
        let staged_values = Move::<K, V>::stage(&staging, values, indices);
        staging.barrier();
        job.write_values(thread, staged_values, digits, &shifts);
    }
}

/// One tile's move. `keys` and `values` begin with the tile.
struct Move<'a, K, V> {
    place: u32,
    keys: &'a [K],
    values: &'a [V],
    new_keys: &'a [Slot<K>],
    new_values: &'a [Slot<V>],
    before_tile: &'a [u32],
    group_places: &'a [u64],
}

/// What to add to an index in the sorted tile for the place in the buffer, for each digit. It may wrap.
type Shifts = [Slot<usize>; DIGITS];

/// The digits of the keys that a thread has written, four to a register.
type PackedDigits = [u32; MAX_ITEMS / 4];

impl<K: Key, V: Plain> Move<'_, K, V> {
    /// Where the tile's first key with `digit` goes.
    #[inline(always)]
    fn first_place(&self, digit: usize) -> usize {
        self.group_places[digit] as usize + self.before_tile[digit] as usize
    }

    /// For the CPU, where a block's threads would only take turns.
    #[inline(always)]
    fn one_by_one(&self) {
        let mut next_places: [usize; DIGITS] =
            core::array::from_fn(|digit| self.first_place(digit));
        let keys = tile::up_to(self.keys, const { tile_len::<K, V>() });
        for (index, &key) in keys.iter().enumerate() {
            let next_place = &mut next_places[key.digit(self.place)];
            self.new_keys[*next_place].set(key);
            self.new_values[*next_place].set(self.values[index]);
            *next_place += 1;
        }
    }

    /// Loads this thread's keys, finds the index of each in the sorted tile, and sets `shifts`.
    #[inline(always)]
    fn rank(
        &self,
        thread: Thread,
        wave: Wave<'_>,
        counts: &[Counts],
        partials: Shared<Partials<u32>>,
        shifts: &Shared<Shifts>,
    ) -> ([K; MAX_ITEMS], [u32; MAX_ITEMS]) {
        let items = const { items::<K, V>() };
        let part = tile::from(self.keys, tile::part_start(wave, 0, items));
        let keys = tile::load_rows(wave, part, items, K::GREATEST);
        let own_digit = thread.index_in_block();
        let first_place = self.first_place(own_digit);

        let own_counts = &counts[wave.index_in_block()];
        rank::clear(wave, own_counts);
        let mut indices = [0; MAX_ITEMS];
        for row in 0..items {
            indices[row] = rank::rank(wave, own_counts, keys[row].digit(self.place));
        }
        shifts.barrier();
        let first_index = turn_into_indices(counts, own_digit, partials);
        shifts[own_digit].set(first_place.wrapping_sub(first_index));
        shifts.barrier();

        for row in 0..items {
            indices[row] += u32::from(own_counts[keys[row].digit(self.place)].get());
        }
        (keys, indices)
    }

    #[inline(always)]
    fn load_values(&self, wave: Wave<'_>) -> [V; MAX_ITEMS] {
        let items = const { items::<K, V>() };
        let part = tile::from(self.values, tile::part_start(wave, 0, items));
        tile::load_rows(wave, part, items, self.values[0])
    }

    /// Puts the tile in the order of its digits, so that neighbouring lanes can write neighbouring places.
    #[inline(always)]
    fn stage<T: Plain>(
        staging: &[Slot<T>],
        elements: [T; MAX_ITEMS],
        indices: [u32; MAX_ITEMS],
    ) -> &[Slot<T>] {
        let staged = &staging[..const { tile_len::<K, V>() }];
        for row in 0..const { items::<K, V>() } {
            if let Some(slot) = staged.get(indices[row] as usize) {
                slot.set(elements[row]);
            }
        }
        staged
    }

    #[inline(always)]
    fn write_keys(&self, thread: Thread, staged: &[Slot<K>], shifts: &Shifts) -> PackedDigits {
        let mut digits = [0; MAX_ITEMS / 4];
        for row in 0..const { items::<K, V>() } {
            let index = row * THREADS + thread.index_in_block();
            let key = staged[index].get();
            let digit = key.digit(self.place);
            digits[row / 4] |= (digit as u32) << (row % 4 * 8);
            if let Some(slot) = self.new_keys.get(shifts[digit].get().wrapping_add(index)) {
                slot.set(key);
            }
        }
        digits
    }

    #[inline(always)]
    fn write_values(
        &self,
        thread: Thread,
        staged: &[Slot<V>],
        digits: PackedDigits,
        shifts: &Shifts,
    ) {
        for row in 0..const { items::<K, V>() } {
            let index = row * THREADS + thread.index_in_block();
            let digit = usize::from(digits[row / 4].to_le_bytes()[row % 4]);
            let value = staged[index].get();
            if let Some(slot) = self.new_values.get(shifts[digit].get().wrapping_add(index)) {
                slot.set(value);
            }
        }
    }
}

/// Replaces each wave's count of `digit` by the index in the sorted tile of its first such key, and
/// gives the first wave's. All threads of the block must call this, in the order of the digits.
#[inline(always)]
fn turn_into_indices(
    counts: &[Counts],
    digit: usize,
    mut partials: Shared<Partials<u32>>,
) -> usize {
    let mut of_waves = [0; MAX_WAVES];
    for wave in 0..counts.len() {
        of_waves[wave] = counts[wave][digit].get();
    }
    let of_tile = of_waves[..counts.len()]
        .iter()
        .map(|&count| u32::from(count))
        .sum();
    let scanned = partials.exclusive_scan(of_tile, 0, |earlier, later| earlier + later);
    let mut index = scanned.prefix as u16;
    for wave in 0..counts.len() {
        counts[wave][digit].set(index);
        index += of_waves[wave];
    }
    scanned.prefix as usize
}
