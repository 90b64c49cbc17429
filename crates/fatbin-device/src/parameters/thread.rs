use super::{Parameter, host_passes};
use crate::backend::{self, Block};
use crate::entry::{Geometry, Shape};

/// Where this thread is in the launch. Arrays are `[x, y, z]`.
#[derive(Clone, Copy, Debug)]
pub struct Thread<'thread> {
    pub(crate) geometry: Geometry,
    pub(crate) block_in_part: [u32; 3],
    pub(crate) in_block: [u32; 3],
    pub(crate) block: &'thread Block,
}

#[inline(always)]
fn per_axis(value: impl Fn(usize) -> usize) -> [usize; 3] {
    [value(0), value(1), value(2)]
}

impl Thread<'_> {
    /// This thread's number in the launch, counting along x first.
    #[inline(always)]
    pub fn index(self) -> usize {
        let ([x, y, z], [width, height, _]) = (self.position(), self.threads());
        (z * height + y) * width + x
    }

    /// This thread's position in the launch.
    #[inline(always)]
    pub fn position(self) -> [usize; 3] {
        per_axis(|axis| self.block_position()[axis] * self.block_size()[axis] + self.position_in_block()[axis])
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
        let ([x, y, z], [width, height, depth]) = (self.position(), self.threads());
        (x < width) & (y < height) & (z < depth)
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
    unsafe fn unpack<'thread>(_: *const u64, _: usize, thread: Thread<'thread>) -> Self::InKernel<'thread> {
        thread
    }

    host_passes!((), |(), _| {});
}
