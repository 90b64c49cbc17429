use core::any::type_name;

use fatbin::{Buffer, Device, Plain, Result};

use super::errors::{check_len, explain_unlisted};
use super::scratch::{Scratch, Spare};
use crate::Operation;
use crate::kernels::reduce::reduce_tiles;
use crate::kernels::tile::{THREADS, tile_len};

/// Combines the elements of `input` in their order, and waits for the result. With none, it is the identity.
///
/// A sum of floats is the same from run to run, but not from device to device.
///
/// ```
/// use fatbin_primitives::{Max, Scratch, reduce};
/// fatbin_primitives::instances!(reduce<f32, Max>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let values = device.upload(&[1.5_f32, 7.0, -3.0])?;
/// assert_eq!(reduce(&values, Max, &mut Scratch::new(&device))?, 7.0);
/// # Ok(()) }
/// ```
///
/// # Errors
/// If `reduce<T, O>` is not among the [`instances!`](crate::instances), the arguments are of
/// different devices, memory runs out, or the operation panics.
pub fn reduce<T: Plain, O: Operation<T>>(
    input: &Buffer<T>,
    operation: O,
    scratch: &mut Scratch,
) -> Result<T> {
    let device = &scratch.device;
    let result = scratch.result.at_least(device, 1)?;
    launch(device, input, result, operation, &mut scratch.totals)?;
    let mut total = [O::IDENTITY];
    result.read(0, &mut total)?;
    Ok(total[0])
}

/// As [`reduce`], but leaves the result on the device for later kernels, and does not wait.
///
/// ```
/// use fatbin_primitives::{Max, Scratch, reduce_into};
/// fatbin_primitives::instances!(reduce<f32, Max>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let values = device.upload(&[1.5_f32, 7.0, -3.0])?;
/// let mut greatest = device.zeroed(1)?;
/// reduce_into(&values, &mut greatest, Max, &mut Scratch::new(&device))?;
/// assert_eq!(greatest.to_vec()?, [7.0]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// As for [`reduce`], and unless `result` has exactly one element.
pub fn reduce_into<T: Plain, O: Operation<T>>(
    input: &Buffer<T>,
    result: &mut Buffer<T>,
    operation: O,
    scratch: &mut Scratch,
) -> Result<()> {
    check_len("the result of a reduction", result.len(), 1)?;
    launch(
        &scratch.device,
        input,
        result,
        operation,
        &mut scratch.totals,
    )
}

/// A first launch leaves at most a tile of totals, and a second combines those.
fn launch<T: Plain, O: Operation<T>>(
    device: &Device,
    input: &Buffer<T>,
    result: &mut Buffer<T>,
    operation: O,
    totals: &mut Spare,
) -> Result<()> {
    let types = [type_name::<T>(), type_name::<O>()];
    let explain = explain_unlisted("reduce", &types);
    let len = input.len();
    let tiles = len.div_ceil(tile_len::<T>());
    if tiles <= 1 {
        let only = reduce_tiles(operation, input, len, 1, result);
        return device.launch(THREADS, only).map_err(explain);
    }
    let tiles_per_block = tiles.div_ceil(tile_len::<T>());
    let blocks = tiles.div_ceil(tiles_per_block);
    let totals = totals.at_least::<T>(device, blocks)?;
    let first = reduce_tiles(operation, input, len, tiles_per_block, totals);
    device.launch(blocks * THREADS, first).map_err(explain)?;
    let second = reduce_tiles(operation, totals, blocks, 1, result);
    device.launch(THREADS, second)
}
