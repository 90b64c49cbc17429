use core::any::type_name;
use std::format;

use fatbin::{Buffer, Error, Plain, Result};

use super::errors::explain_unlisted;
use super::scratch::Scratch;
use crate::Predicate;
use crate::kernels::compact::compact_tiles;
use crate::kernels::tile::{THREADS, tile_len};

/// Copies the elements that `predicate` keeps to the start of `output`, in their order, and waits for
/// their number. The rest of `output` stays as it is.
///
/// ```
/// use fatbin_primitives::{Predicate, Scratch, compact};
///
/// #[derive(Clone, Copy, fatbin_device::Plain)]
/// #[repr(C)]
/// struct IsOdd;
///
/// impl Predicate<u32> for IsOdd {
///     fn keeps(self, element: u32) -> bool {
///         element % 2 == 1
///     }
/// }
///
/// fatbin_primitives::instances!(compact<u32, IsOdd>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let numbers = device.upload(&[7_u32, 2, 3, 8])?;
/// let mut odd = device.zeroed(4)?;
/// let count = compact(&numbers, &mut odd, IsOdd, &mut Scratch::new(&device))?;
/// assert_eq!(odd.to_vec()?[..count], [7, 3]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// If `output` is too short for those that are kept; it then holds the first of them. Also if
/// `compact<T, P>` is not among the [`instances!`](crate::instances), the arguments are of different
/// devices, memory runs out, or the predicate panics.
pub fn compact<T: Plain, P: Predicate<T>>(
    input: &Buffer<T>,
    output: &mut Buffer<T>,
    predicate: P,
    scratch: &mut Scratch,
) -> Result<usize> {
    let device = &scratch.device;
    let tiles = input.len().div_ceil(tile_len::<T>());
    let schedule = scratch.schedule(tiles);
    let board = scratch.board.for_tiles::<usize>(device, tiles)?;
    let count = scratch.result.at_least::<usize>(device, 1)?;
    let call = compact_tiles(predicate, schedule, board, input, output, count);
    let outcome = device.launch(tiles * THREADS, call);
    let types = [type_name::<T>(), type_name::<P>()];
    outcome.map_err(explain_unlisted("compact", &types))?;
    if tiles == 0 {
        return Ok(0);
    }

    let kept = count.to_vec()?[0];
    if kept > output.len() {
        return Err(Error::InvalidArgument(format!(
            "the output of this compaction has {} elements: give it at least {kept}",
            output.len()
        )));
    }
    Ok(kept)
}
