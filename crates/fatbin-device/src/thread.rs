use crate::backend::Block;
use crate::geometry::{Geometry, per_axis};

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
    pub(crate) geometry: Geometry,
    pub(crate) block_in_part: [u32; 3],
    pub(crate) in_block: [u32; 3],
    pub(crate) in_part: [u32; 3],
    pub(crate) place: Place,
    pub(crate) block: &'thread Block,
}

/// Where a thread is in the whole launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub position: [usize; 3],
    pub index: usize,
    pub is_inside: bool,
}

impl Thread<'_> {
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

    /// How many threads run in lockstep: 8 to 64 on a GPU, 1 on the CPU.
    #[inline(always)]
    pub fn wave_size(self) -> usize {
        self.block.wave_size() as usize
    }
}
