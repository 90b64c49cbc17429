use core::any::type_name;

use bytemuck::Pod;
use fatbin::{Buffer, Plain, Result};

use super::errors::{check_len, explain_unlisted};
use super::scratch::Scratch;
use crate::Operation;
use crate::kernels::scan::scan_tiles;
use crate::kernels::tile::{THREADS, tile_len};

/// Sets each element of `output` to those of `input` up to and including it, combined in their order.
///
/// Blocks hand each other totals as bytes, so an element must be [`Pod`], which has no padding. Sums
/// of floats may round differently from run to run.
///
/// ```
/// use fatbin_primitives::{Add, Scratch, inclusive_scan};
/// fatbin_primitives::instances!(scan<u32, Add>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut scratch = Scratch::new(&device);
/// let lengths = device.upload(&[3_u32, 1, 4])?;
/// let mut sums = device.zeroed(3)?;
/// inclusive_scan(&lengths, &mut sums, Add, &mut scratch)?;
/// assert_eq!(sums.to_vec()?, [3, 4, 8]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// If the lengths differ, `scan<T, O>` is not among the [`instances!`](crate::instances), the
/// arguments are of different devices, memory runs out, or the operation panics.
pub fn inclusive_scan<T: Plain + Pod, O: Operation<T>>(
    input: &Buffer<T>,
    output: &mut Buffer<T>,
    operation: O,
    scratch: &mut Scratch,
) -> Result<()> {
    scan(input, output, operation, Kind::Inclusive, scratch)
}

/// As [`inclusive_scan`], but of the elements before each. The first is the operation's identity.
///
/// ```
/// use fatbin_primitives::{Add, Scratch, exclusive_scan};
/// fatbin_primitives::instances!(scan<u32, Add>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let lengths = device.upload(&[3_u32, 1, 4])?;
/// let mut starts = device.zeroed(3)?;
/// exclusive_scan(&lengths, &mut starts, Add, &mut Scratch::new(&device))?;
/// assert_eq!(starts.to_vec()?, [0, 3, 4]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// As for [`inclusive_scan`].
pub fn exclusive_scan<T: Plain + Pod, O: Operation<T>>(
    input: &Buffer<T>,
    output: &mut Buffer<T>,
    operation: O,
    scratch: &mut Scratch,
) -> Result<()> {
    scan(input, output, operation, Kind::Exclusive, scratch)
}

#[derive(PartialEq)]
enum Kind {
    Inclusive,
    Exclusive,
}

fn scan<T: Plain + Pod, O: Operation<T>>(
    input: &Buffer<T>,
    output: &mut Buffer<T>,
    operation: O,
    kind: Kind,
    scratch: &mut Scratch,
) -> Result<()> {
    check_len("the output of this scan", output.len(), input.len())?;
    let device = &scratch.device;
    let tiles = input.len().div_ceil(tile_len::<T>());
    let schedule = scratch.schedule(tiles);
    let board = scratch.board.for_tiles::<T>(device, tiles)?;
    let is_inclusive = kind == Kind::Inclusive;
    let call = scan_tiles(operation, is_inclusive, schedule, board, input, output);
    let outcome = device.launch(tiles * THREADS, call);
    let types = [type_name::<T>(), type_name::<O>()];
    outcome.map_err(explain_unlisted("scan", &types))
}
