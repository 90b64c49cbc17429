//! Finds where each tile's keys of each digit belong.

use fatbin_device::atomic::{AtomicU32, AtomicU64, Relaxed};
use fatbin_device::{Partials, Plain, Shared, Slot, Thread, Wave, kernel};

use super::pass::{DIGITS, MAX_GROUPS, Pass, items, tile_len};
use crate::Key;
use crate::kernels::tile::{self, THREADS};

/// Lanes take turns between copies of a count, so that they queue less when most digits are alike.
const COPIES: usize = 4;
const GROUPS_PER_THREAD: usize = MAX_GROUPS / THREADS;

/// Each block counts one group's keys, and adds that to `of_all`, which starts as zeros.
#[kernel(block = [THREADS as u32])]
pub fn count_digits<K: Key, V: Plain>(
    thread: Thread,
    wave: Wave<'_>,
    counts: Shared<[[AtomicU32; COPIES]; DIGITS]>,
    pass: Pass,
    keys: &[K],
    before_tiles: &[Slot<u32>],
    of_groups: &[Slot<u64>],
    of_all: &[AtomicU64],
) {
    let items = const { items::<K, V>() };
    let keys = tile::up_to(keys, pass.len);
    let group = thread.block_position()[0];
    let tiles = keys.len().div_ceil(const { tile_len::<K, V>() });
    let own_digit = thread.index_in_block();

    let mut so_far = 0;
    for tile in group << pass.group_bits..tiles.min((group + 1) << pass.group_bits) {
        let part = tile::from(keys, tile::part_start(wave, tile, items));
        let loaded = tile::load_rows(wave, part, items, K::GREATEST);
        if let Some(slot) = before_tiles.get(tile * DIGITS + own_digit) {
            slot.set(so_far);
        }
        counts.barrier();
        for row in 0..items {
            let digit = loaded[row].digit(pass.place);
            counts[digit][wave.lane() % COPIES].fetch_add(1, Relaxed);
        }
        counts.barrier();
        let copies = counts[own_digit].iter();
        so_far = copies.map(|copy| copy.load(Relaxed)).sum();
    }
    of_groups[group * DIGITS + own_digit].set(so_far.into());
    of_all[own_digit].fetch_add(so_far.into(), Relaxed);
}

/// Each block turns the counts of one digit into places. It is generic only so that a program that
/// does not sort is without it.
#[allow(clippy::extra_unused_type_parameters, reason = "see above")]
#[kernel(block = [THREADS as u32])]
pub fn place_groups<K: Key, V: Plain>(
    thread: Thread,
    mut partials: Shared<Partials<u64>>,
    groups: usize,
    of_all: &[u64],
    of_groups: &[Slot<u64>],
) {
    let add = |earlier, later| earlier + later;
    let digit = thread.block_position()[0];
    let of_groups = tile::up_to(of_groups, groups * DIGITS);
    let first_group = thread.index_in_block() * GROUPS_PER_THREAD;
    let slot = |nth| of_groups.get((first_group + nth) * DIGITS + digit);

    let mut counts = [0; GROUPS_PER_THREAD];
    for nth in 0..GROUPS_PER_THREAD {
        counts[nth] = slot(nth).map_or(0, Slot::get);
    }
    let of_lesser_digit = tile::up_to(of_all, digit).get(thread.index_in_block());
    let before_digit = partials.reduce(of_lesser_digit.copied().unwrap_or(0), add);
    let of_thread = counts.iter().sum();
    let mut place = partials.exclusive_scan(of_thread, before_digit, add).prefix;
    for nth in 0..GROUPS_PER_THREAD {
        if let Some(slot) = slot(nth) {
            slot.set(place);
        }
        place += counts[nth];
    }
}
