//! How many threads run, and how they are cut into blocks.
//!
//! A [`Launch`] is what the program asks for, and a [`Plan`] is that once it is checked. A plan that is past a driver's
//! limits is sent in several *parts*, each a box of whole blocks.

use fatbin_device::__private::{Geometry, Kernel, Word};

use crate::{Error, Result};

const MAX_THREADS: usize = 1 << 48;
/// On every device but some of Intel's, which have fewer.
pub const MAX_BLOCK_THREADS: usize = 1024;
const MAX_BLOCK_DEPTH: u32 = 64;
/// Fits any kernel on any GPU, however many registers it needs.
const DEFAULT_BLOCK_THREADS: usize = 256;

/// The threads of a launch, made from `n`, `[width, height]` or `[width, height, depth]`.
///
/// Zero threads run nothing. A launch too large for the driver is sent in parts, up to 2^48 threads and
/// 2^32 blocks along an axis.
///
/// ```
/// # use fatbin_device::{Output, Thread, kernel};
/// #[kernel]
/// pub fn number_rows(thread: Thread, mut cells: Output<usize>) {
///     let [_, row, _] = thread.position();
///     cells.set(row);
/// }
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut cells = device.zeroed(6)?;
/// let threads = fatbin::Launch::new([3, 2]).with_block([32, 2, 1]);
/// device.launch(threads, number_rows(&mut cells))?;
/// assert_eq!(cells.to_vec()?, [0, 0, 0, 1, 1, 1]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    threads: [usize; 3],
    block: Option<[u32; 3]>,
}

impl Launch {
    /// `threads`, in blocks of a size that fatbin picks.
    pub fn new(threads: impl Into<Self>) -> Self {
        threads.into()
    }

    /// Sets the block size, for a kernel that has not fixed its `block`: at most 64 threads along z, and in
    /// all 1024 or the kernel's `max_block_threads`.
    #[must_use]
    pub fn with_block(self, block: [u32; 3]) -> Self {
        Self {
            block: Some(block),
            ..self
        }
    }

    /// In blocks of the size that `kernel` has fixed, if it has.
    #[inline]
    pub(crate) fn for_kernel(self, kernel: &Kernel) -> Result<Self> {
        if let Some(axis) = (0..3).find(|&axis| self.threads[axis] > kernel.max_threads[axis]) {
            let remedy = match kernel.max_threads[axis] {
                1 => "give its `block` a size for each axis, such as `[64, 1, 1]`",
                _ => {
                    "a `block` of two or three sizes allows 2^31 along each; give each thread more work"
                }
            };
            return Err(Error::InvalidArgument(format!(
                "kernel `{}` cannot have {:?} threads: {remedy}",
                kernel.name, self.threads
            )));
        }
        match (self.block, kernel.block) {
            (None, Some(fixed)) => Ok(self.with_block(fixed)),
            (Some(asked), Some(fixed)) if asked != fixed => Err(Error::InvalidArgument(format!(
                "kernel `{}` runs in blocks of {fixed:?}, not {asked:?}: leave out `with_block`",
                kernel.name
            ))),
            _ => Ok(self),
        }
    }

    /// `None` if there is nothing to run.
    #[inline]
    pub(crate) fn plan(self, wave_size: u32, max_block_threads: u32) -> Result<Option<Plan>> {
        let Self { threads, block } = self;
        let block = block.unwrap_or_else(|| default_block(threads, wave_size));
        let block_threads = block
            .iter()
            .fold(1_u64, |product, &side| product.saturating_mul(side.into()));
        if !(1..=max_block_threads.into()).contains(&block_threads) || block[2] > MAX_BLOCK_DEPTH {
            let limits = format!(
                "a block of this kernel has 1 to {max_block_threads} threads, and at most 64 along z"
            );
            return Err(Error::InvalidArgument(format!(
                "cannot launch blocks of {block:?}: {limits}"
            )));
        }
        if threads.contains(&0) {
            return Ok(None);
        }
        let total = threads
            .iter()
            .fold(1_usize, |product, &side| product.saturating_mul(side));
        let blocks =
            [0, 1, 2].map(|axis| u32::try_from(threads[axis].div_ceil(block[axis] as usize)));
        match blocks {
            [Ok(x), Ok(y), Ok(z)] if total <= MAX_THREADS => Ok(Some(Plan {
                threads,
                block,
                blocks: [x, y, z],
            })),
            _ => {
                let limits = "the limits are 2^48 threads, and 2^32 blocks along an axis; give each thread more work";
                Err(Error::InvalidArgument(format!(
                    "cannot launch {threads:?} threads: {limits}"
                )))
            }
        }
    }
}

/// Whole waves, lying along x where they can, since that is how memory lies.
fn default_block(threads: [usize; 3], wave_size: u32) -> [u32; 3] {
    let fit = |axis: usize, room: usize| threads[axis].min(room).next_power_of_two();
    let narrow = fit(0, 64);
    let y = fit(1, DEFAULT_BLOCK_THREADS / narrow);
    let z = fit(
        2,
        (DEFAULT_BLOCK_THREADS / narrow / y).min(MAX_BLOCK_DEPTH as usize),
    );
    let x = fit(0, DEFAULT_BLOCK_THREADS / y / z).max(wave_size as usize / y / z);
    [x as u32, y as u32, z as u32]
}

impl From<usize> for Launch {
    fn from(threads: usize) -> Self {
        [threads, 1, 1].into()
    }
}

impl From<[usize; 2]> for Launch {
    fn from([width, height]: [usize; 2]) -> Self {
        [width, height, 1].into()
    }
}

impl From<[usize; 3]> for Launch {
    fn from(threads: [usize; 3]) -> Self {
        Self {
            threads,
            block: None,
        }
    }
}

/// A kernel with its arguments and its plan.
pub struct Job<'a> {
    pub kernel: &'static Kernel,
    pub plan: Plan,
    pub words: &'a mut [Word],
    /// All that a block needs.
    pub shared_bytes: usize,
}

/// A launch that is within the limits and not empty.
#[derive(Clone, Copy)]
pub struct Plan {
    threads: [usize; 3],
    block: [u32; 3],
    blocks: [u32; 3],
}

impl Plan {
    pub fn block_threads(&self) -> u32 {
        self.block.iter().product()
    }

    #[inline]
    fn geometry(&self, first_block: [u32; 3], blocks: [u32; 3]) -> Geometry {
        let Self {
            threads,
            block: block_size,
            ..
        } = *self;
        let first_thread =
            [0, 1, 2].map(|axis| first_block[axis] as usize * block_size[axis] as usize);
        let room = [0, 1, 2].map(|axis| blocks[axis] * block_size[axis]);
        let part_threads = [0, 1, 2]
            .map(|axis| (threads[axis] - first_thread[axis]).min(room[axis] as usize) as u32);
        let has_y_or_z = (threads[1..] != [1, 1] || block_size[1..] != [1, 1]).into();
        let [width, height, _] = threads;
        let [x, y, z] = first_thread;
        Geometry {
            threads,
            panic_gate: 0,
            layer_threads: width * height,
            first_index: (z * height + y) * width + x,
            first_block,
            block_size,
            part_threads,
            has_y_or_z,
        }
    }

    /// Gives `launch` the geometry and the number of blocks of each part. A part is within what every HIP and
    /// CUDA release takes.
    #[inline]
    pub fn for_each_part(
        &self,
        mut launch: impl FnMut(Geometry, [u32; 3]) -> Result<()>,
    ) -> Result<()> {
        let most = [
            (u32::MAX / self.block[0]).min(i32::MAX as u32),
            65_535,
            65_535,
        ];
        let mut first = [0; 3];
        loop {
            let count = [0, 1, 2].map(|axis| most[axis].min(self.blocks[axis] - first[axis]));
            launch(self.geometry(first, count), count)?;
            let Some(axis) = (0..3).find(|&axis| first[axis] + count[axis] < self.blocks[axis])
            else {
                return Ok(());
            };
            first[..axis].fill(0);
            first[axis] += count[axis];
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parts(launch: Launch) -> Vec<(Geometry, [u32; 3])> {
        let mut parts = Vec::new();
        if let Some(plan) = launch.plan(32, 1024).unwrap() {
            let note = |geometry, count| {
                parts.push((geometry, count));
                Ok(())
            };
            plan.for_each_part(note).unwrap();
        }
        parts
    }

    #[test]
    fn a_launch_past_32_bits_is_split() {
        let along_x = |threads: usize| -> Vec<_> {
            parts(Launch::new(threads).with_block([128, 1, 1]))
                .iter()
                .map(|(geometry, count)| (geometry.first_block[0], count[0]))
                .collect()
        };
        let most = (1 << 25) - 1;
        assert_eq!(along_x(0), []);
        assert_eq!(along_x((1 << 32) - 128), [(0, most)]);
        assert_eq!(along_x((1 << 32) - 1), [(0, most), (most, 1)]);
        assert_eq!(along_x(1 << 32), [(0, most), (most, 1)]);
        assert_eq!(along_x(1 << 33), [(0, most), (most, most), (2 * most, 2)]);
    }

    #[test]
    fn launches_past_the_limits_are_refused() {
        let blocks = [[0, 1, 1], [1025, 1, 1], [1, 1, 65], [u32::MAX; 3]]
            .map(|block| Launch::new(1).with_block(block));
        for launch in blocks
            .into_iter()
            .chain([Launch::new(usize::MAX), Launch::new([1 << 30; 3])])
        {
            assert!(
                matches!(launch.plan(32, 1024), Err(Error::InvalidArgument(_))),
                "{launch:?}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn default_blocks_are_whole_waves_and_parts_cover_them_once(
            threads in prop::array::uniform3(prop_oneof![1..40_usize, 1..65_000_usize]),
            stretch in 1..200_usize,
            wave_size in prop::sample::select(&[32, 64][..]),
        ) {
            let threads = [threads[0].min(300), threads[1] * stretch, threads[2]];
            let plan = Launch::new(threads).plan(wave_size, 256).unwrap().unwrap();
            let size: u32 = plan.block.iter().product();
            prop_assert!(size.is_multiple_of(wave_size) && size <= 256);
            let volume = |sides: [u32; 3]| sides.map(u64::from).iter().product::<u64>();
            let parts = parts(Launch::new(threads).with_block(plan.block));
            prop_assert_eq!(parts.iter().copied().map(|(_, count)| volume(count)).sum::<u64>(), volume(plan.blocks));
            let covered: u64 = parts.iter().map(|(geometry, _)| volume(geometry.part_threads)).sum();
            prop_assert_eq!(covered, threads.iter().product::<usize>() as u64);
            prop_assert!(parts.iter().all(|(_, count)| count[1] <= 65_535 && count[2] <= 65_535));
        }
    }
}
