use core::any::type_name;
use core::mem::swap;

use fatbin::{Buffer, Plain, Result};

use super::errors::{check_len, explain_unlisted};
use super::scratch::Scratch;
use crate::Key;
use crate::kernels::sort::{
    DIGITS, MAX_GROUPS, MAX_WAVES, NoValue, Pass, count_digits, move_keys, place_groups,
    staging_len, tile_len,
};
use crate::kernels::tile::THREADS;

/// Sorts `keys` in rising order, and floats in their [total order](f32::total_cmp).
///
/// ```
/// use fatbin_primitives::{Scratch, sort};
/// fatbin_primitives::instances!(sort<f32>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut keys = device.upload(&[2.5_f32, -1.0, 0.5])?;
/// sort(&mut keys, &mut Scratch::new(&device))?;
/// assert_eq!(keys.to_vec()?, [-1.0, 0.5, 2.5]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// If `sort<K>` is not among the [`instances!`](crate::instances), the arguments are of different
/// devices, or memory runs out.
pub fn sort<K: Key>(keys: &mut Buffer<K>, scratch: &mut Scratch) -> Result<()> {
    let mut no_values = scratch.device.zeroed::<NoValue>(keys.len())?;
    let types = [type_name::<K>()];
    run_passes(keys, &mut no_values, scratch).map_err(explain_unlisted("sort", &types))
}

/// Sorts `keys` as [`sort`] does, and moves each of `values` with its key. Equal keys keep their order.
///
/// A value may take 128 bytes, but past 16 it is quicker to sort their indices.
///
/// ```
/// use fatbin_primitives::{Scratch, sort_pairs};
/// fatbin_primitives::instances!(sort_pairs<u32, u8>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut keys = device.upload(&[2_u32, 1, 2, 0])?;
/// let mut letters = device.upload(b"rots")?;
/// sort_pairs(&mut keys, &mut letters, &mut Scratch::new(&device))?;
/// assert_eq!(letters.to_vec()?, b"sort");
/// # Ok(()) }
/// ```
///
/// # Errors
/// If the lengths differ, `sort_pairs<K, V>` is not among the [`instances!`](crate::instances), the
/// arguments are of different devices, or memory runs out.
pub fn sort_pairs<K: Key, V: Plain>(
    keys: &mut Buffer<K>,
    values: &mut Buffer<V>,
    scratch: &mut Scratch,
) -> Result<()> {
    check_len("the buffer of values to sort", values.len(), keys.len())?;
    let types = [type_name::<K>(), type_name::<V>()];
    run_passes(keys, values, scratch).map_err(explain_unlisted("sort_pairs", &types))
}

struct Pairs<'a, K, V> {
    keys: &'a mut Buffer<K>,
    values: &'a mut Buffer<V>,
}

/// `kernels::sort` describes a pass.
fn run_passes<K: Key, V: Plain>(
    keys: &mut Buffer<K>,
    values: &mut Buffer<V>,
    scratch: &mut Scratch,
) -> Result<()> {
    let device = &scratch.device;
    let len = keys.len();
    let tile_len = const { tile_len::<K, V>() };
    let tiles = len.div_ceil(tile_len);
    let tiles_per_group = tiles.div_ceil(MAX_GROUPS).next_power_of_two();
    let groups = tiles.div_ceil(tiles_per_group);

    // On Intel, this library's code may have narrower waves than the device's own.
    let has_narrow_waves =
        device.target() == Some("spirv64") || (2..32).contains(&device.wave_size());
    let more_counts = if has_narrow_waves { MAX_WAVES } else { 0 };

    let before_tiles = scratch.tile_counts.at_least(device, tiles * DIGITS)?;
    let of_groups = scratch.totals.at_least(device, groups * DIGITS)?;
    let spare_keys = scratch.keys.at_least(device, len)?;
    let spare_values = scratch.values.at_least(device, len)?;
    let mut from = Pairs { keys, values };
    let mut to = Pairs {
        keys: spare_keys,
        values: spare_values,
    };

    // An even number of passes ends in the caller's buffers. A key of one byte is sorted twice.
    for place in 0..size_of::<K>().next_multiple_of(2) as u32 {
        let pass = Pass {
            len,
            group_bits: tiles_per_group.ilog2(),
            place,
        };
        let of_all = scratch.digit_counts.zeros(device, DIGITS)?;
        let count = count_digits::<K, V>(pass, from.keys, before_tiles, of_groups, of_all);
        device.launch(groups * THREADS, count)?;
        let places = place_groups::<K, V>(groups, of_all, of_groups);
        device.launch(DIGITS * THREADS, places)?;
        let moves = move_keys(
            const { staging_len::<K, V>() },
            more_counts,
            pass,
            before_tiles,
            of_groups,
            from.keys,
            from.values,
            to.keys,
            to.values,
        );
        device.launch(tiles * THREADS, moves)?;
        swap(&mut from, &mut to);
    }
    Ok(())
}
