use super::{Parameter, host_passes};
use crate::backend::{self, Block};
use crate::entry::{Geometry, Shape};

/// Where this thread is in the launch. Arrays are `[x, y, z]`.
#[derive(Clone, Copy, Debug)]
pub struct Thread<'thread> {
    geometry: Geometry,
    block_in_part: [u32; 3],
    in_block: [u32; 3],
    in_part: [u32; 3],
    is_inside: bool,
    pub(crate) block: &'thread Block,
}

#[inline(always)]
fn per_axis<T>(value: impl Fn(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

impl<'thread> Thread<'thread> {
    /// All of this is in 32 bits, which GPUs are twice as quick with, and most launches need only x.
    #[inline(always)]
    pub(crate) fn new(
        geometry: Geometry,
        block_in_part: [u32; 3],
        in_block: [u32; 3],
        block: &'thread Block,
    ) -> Self {
        let in_part =
            per_axis(|axis| block_in_part[axis] * geometry.block_size[axis] + in_block[axis]);
        let is_within = |axis: usize| in_part[axis] < geometry.part_threads[axis];
        let is_inside = is_within(0)
            && (geometry.overhangs_y_or_z == 0 || {
                // Or LLVM would work these out for every launch, to save the branch.
                core::hint::cold_path();
                is_within(1) & is_within(2)
            });
        Self {
            geometry,
            block_in_part,
            in_block,
            in_part,
            is_inside,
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
        let ([x, y, z], [width, height, _]) = (self.position(), self.threads());
        (z * height + y) * width + x
    }

    /// This thread's position in the launch.
    #[inline(always)]
    pub fn position(self) -> [usize; 3] {
        per_axis(|axis| self.geometry.first_thread[axis] + self.in_part[axis] as usize)
    }

    /// How many threads the host asked for.
    #[inline(always)]
    pub fn threads(self) -> [usize; 3] {
        self.geometry.threads
    }

    /// Whether this is one of the [`threads`](Self::threads) that the host asked for.
    ///
    /// Only a kernel with [`Shared`](crate::Shared) memory sees `false`: it runs in whole blocks.
    #[inline(always)]
    pub fn is_inside(self) -> bool {
        self.is_inside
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

    /// How many threads run in lockstep: 32 or 64 on a GPU, 1 on the CPU.
    #[inline(always)]
    pub fn wave_size(self) -> usize {
        backend::wave_size() as usize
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
