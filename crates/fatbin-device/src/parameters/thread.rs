use super::place::{IS_GPU, Place, per_axis, position_of};
use super::{Indices, Parameter, host_passes};
use crate::backend::Block;
use crate::entry::{Entry, Geometry};
use crate::shape::Shape;

/// Where this thread is in the launch. Arrays are `[x, y, z]`.
///
/// ```
/// # use fatbin_device::{Output, Thread, kernel};
/// #[kernel]
/// pub fn transpose(thread: Thread, input: &[f32], mut output: Output<f32>) {
///     let [x, y, _] = thread.position();
///     let [_, height, _] = thread.threads();
///     output.set(input[x * height + y]);
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Thread<'thread> {
    geometry: Geometry,
    block_in_part: [u32; 3],
    in_block: [u32; 3],
    in_part: [u32; 3],
    place: Place,
    pub(crate) block: &'thread Block,
}

/// Puts `fixed` for the axes that `K` lacks, so that the compiler knows it.
#[inline(always)]
fn along_axes_of<K: Entry, T: Copy>(values: [T; 3], fixed: T) -> [T; 3] {
    per_axis(|axis| if axis < K::AXES { values[axis] } else { fixed })
}

impl<'thread> Thread<'thread> {
    /// All of this is in 32 bits, which GPUs are twice as quick with, and most launches need only x.
    #[inline(always)]
    pub(crate) fn new<K: Entry>(
        geometry: Geometry,
        block_in_part: [u32; 3],
        in_block: [u32; 3],
        block: &'thread Block,
    ) -> Self {
        let block_in_part = along_axes_of::<K, _>(block_in_part, 0);
        let in_block = along_axes_of::<K, _>(in_block, 0);
        let size = K::BLOCK.unwrap_or(geometry.block_size);
        let in_part = per_axis(|axis| position_of(block_in_part[axis], size[axis], in_block[axis]));
        Self::at::<K>(geometry, block_in_part, in_block, in_part, block)
    }

    /// For a caller that knows `in_part`, which follows from the other two positions.
    #[inline(always)]
    pub(crate) fn at<K: Entry>(
        mut geometry: Geometry,
        block_in_part: [u32; 3],
        in_block: [u32; 3],
        in_part: [u32; 3],
        block: &'thread Block,
    ) -> Self {
        // Known sizes turn index arithmetic into shifts, and remove the bounds checks of tiles.
        if let Some(size) = K::BLOCK {
            geometry.block_size = size;
            // SAFETY: the host launches this kernel in blocks of no other size.
            per_axis(|axis| unsafe { core::hint::assert_unchecked(in_block[axis] < size[axis]) });
        }
        geometry.first_block = along_axes_of::<K, _>(geometry.first_block, 0);
        geometry.threads = along_axes_of::<K, _>(geometry.threads, 1);
        let place = if IS_GPU && K::IS_GRID {
            // This cuts nothing off, and lets the compiler multiply and compare in 32 bits.
            geometry.threads = per_axis(|axis| geometry.threads[axis] as u32 as usize);
            Place::in_grid(&geometry, in_part)
        } else {
            Place::in_any_launch::<K>(&geometry, in_part)
        };
        Self {
            geometry,
            block_in_part,
            in_block,
            in_part,
            place,
            block,
        }
    }

    /// A number that few waves of a launch share. It comes from the thread's own id, since compilers wrap an
    /// atomic in a sum of their own if they see that its address is the whole wave's.
    #[inline(always)]
    pub(crate) fn spread(self) -> usize {
        (self.in_part[0] / 32 + self.block_in_part[1]) as usize
    }

    /// This thread's number in the launch, counting along x first.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.place.index
    }

    /// This thread's position in the launch.
    #[inline(always)]
    pub fn position(self) -> [usize; 3] {
        self.place.position
    }

    /// How many threads the host asked for.
    #[inline(always)]
    pub fn threads(self) -> [usize; 3] {
        self.geometry.threads
    }

    /// How many threads the host asked for along all axes together.
    #[inline(always)]
    pub(crate) fn threads_in_launch(self) -> usize {
        self.geometry.layer_threads * self.geometry.threads[2]
    }

    /// Whether this is one of the [`threads`](Self::threads) that the host asked for.
    ///
    /// Only a kernel that takes a [`Wave`](crate::Wave), a [`Block`](crate::Block) or
    /// [`Shared`](crate::Shared) memory sees `false`: it runs in whole blocks.
    #[inline(always)]
    pub fn is_inside(self) -> bool {
        self.place.is_inside
    }

    /// This thread's position in its block.
    #[inline(always)]
    pub fn position_in_block(self) -> [usize; 3] {
        per_axis(|axis| self.in_block[axis] as usize)
    }

    /// This thread's number in its block, counting along x first.
    #[inline(always)]
    pub fn index_in_block(self) -> usize {
        let ([x, y, z], [width, height, _]) = (self.in_block, self.geometry.block_size);
        ((z * height + y) * width + x) as usize
    }

    /// How many threads a block has.
    #[inline(always)]
    pub fn block_size(self) -> [usize; 3] {
        per_axis(|axis| self.geometry.block_size[axis] as usize)
    }

    /// How many threads a block has along all axes together.
    #[inline(always)]
    pub(crate) fn threads_in_block(self) -> u32 {
        let [width, height, depth] = self.geometry.block_size;
        width * height * depth
    }

    /// The position of this thread's block among the blocks.
    #[inline(always)]
    pub fn block_position(self) -> [usize; 3] {
        per_axis(|axis| (self.geometry.first_block[axis] + self.block_in_part[axis]) as usize)
    }

    /// How many blocks the launch has.
    #[inline(always)]
    pub fn blocks(self) -> [usize; 3] {
        per_axis(|axis| self.threads()[axis].div_ceil(self.block_size()[axis].max(1)))
    }

    /// This thread's portion of the indices `0..len`: a grid-stride loop.
    ///
    /// Each index goes to exactly one of the launch's threads, however many those are. Which one
    /// depends on the device. On a GPU, neighbouring threads get neighbouring indices, and on the CPU
    /// a thread gets a run of them, since that is what each one's memory is quick at.
    ///
    /// ```
    /// # use fatbin_device::{Sum, Thread, kernel};
    /// #[kernel]
    /// pub fn count_zeros(thread: Thread, values: &[u32], zeros: Sum) {
    ///     let mine = thread.portion(values.len());
    ///     zeros.add(mine.filter(|&index| values[index] == 0).count() as u32);
    /// }
    /// ```
    #[inline(always)]
    pub fn portion(self, len: usize) -> Indices {
        Indices::of(self, len)
    }

    /// How many threads run in lockstep: 8 to 64 on a GPU, 1 on the CPU.
    #[inline(always)]
    pub fn wave_size(self) -> usize {
        self.block.wave_size() as usize
    }
}

// SAFETY: it takes no words and gives no access to memory.
unsafe impl Parameter for Thread<'_> {
    const SHAPE: Shape = Shape::NOTHING;
    type InKernel<'thread> = Thread<'thread>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        _: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        thread
    }

    host_passes!((), |(), _| {});
}
