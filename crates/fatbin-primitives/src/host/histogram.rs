use core::any::type_name;

use fatbin::{Buffer, Plain, Result};

use super::errors::explain_unlisted;
use crate::Binning;
use crate::kernels::histogram::count_bins;
use crate::kernels::tile::THREADS;

/// The bins that a block counts in its shared memory, where they take 32 KiB.
const MAX_NEAR_BINS: usize = 8192;
/// Enough to fill a large GPU, and few enough that adding up the blocks costs little.
const BLOCKS: usize = 2048;
/// A block must clear and add up its bins, so it gets at least this many values.
const MIN_BLOCK_VALUES: usize = 16_384;
/// A block counts in 32 bits.
const MAX_BLOCK_VALUES: usize = 1 << 31;

/// Sets each element of `counts` to the number of values in `input` that `binning` puts in that bin.
///
/// It needs no scratch. The first 8192 bins are quicker than any further ones.
///
/// ```
/// use fatbin_primitives::{Even, histogram};
/// fatbin_primitives::instances!(histogram<f32, Even<f32>>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let values = device.upload(&[0.1_f32, 0.9, 0.3, 7.0])?;
/// let mut halves = device.zeroed(2)?;
/// histogram(&values, &mut halves, Even { start: 0.0, end: 1.0 })?;
/// assert_eq!(halves.to_vec()?, [2, 1]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// If `histogram<T, B>` is not among the [`instances!`](crate::instances), the buffers are of
/// different devices, or the binning panics.
pub fn histogram<T: Plain, B: Binning<T>>(
    input: &Buffer<T>,
    counts: &mut Buffer<u64>,
    binning: B,
) -> Result<()> {
    let worthwhile = input.len().div_ceil(MIN_BLOCK_VALUES).min(BLOCKS);
    let blocks = worthwhile.max(input.len().div_ceil(MAX_BLOCK_VALUES));
    let near_bins = counts.len().min(MAX_NEAR_BINS);
    counts.zero()?;
    let call = count_bins(near_bins, binning, input, counts);
    let outcome = input.device().launch(blocks * THREADS, call);
    let types = [type_name::<T>(), type_name::<B>()];
    outcome.map_err(explain_unlisted("histogram", &types))
}
