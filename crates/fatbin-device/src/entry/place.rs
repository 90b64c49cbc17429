//! Works out where a thread is among those of its launch. Every thread pays for this before it starts.
//!
//! A *part* is what one call to the driver launches: see [`Geometry`]. A *grid* is a launch of a kernel whose `block`
//! has two or three sizes, and its positions fit 32 bits.

use super::Entry;
use crate::backend::{Block, IS_GPU};
use crate::geometry::{Geometry, per_axis};
use crate::thread::{Place, Thread};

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
}

/// Puts `fixed` for the axes that `K` lacks, so that the compiler knows it.
#[inline(always)]
fn along_axes_of<K: Entry, T: Copy>(values: [T; 3], fixed: T) -> [T; 3] {
    per_axis(|axis| if axis < K::AXES { values[axis] } else { fixed })
}

/// `block * size + in_block`, along one axis of a part or of a grid.
#[inline(always)]
fn position_of(block: u32, size: u32, in_block: u32) -> u32 {
    cfg_select! {
        any(target_arch = "amdgpu", target_arch = "nvptx64") => {
            // SAFETY: even in whole blocks, both have fewer than 2^32 threads along an axis.
            unsafe { crate::backend::position(block, size, in_block) }
        }
        _ => block * size + in_block,
    }
}

impl Place {
    #[inline(always)]
    fn in_any_launch<K: Entry>(geometry: &Geometry, in_part: [u32; 3]) -> Self {
        let mut index = geometry.first_index + in_part[0] as usize;
        let mut inside_along_x = geometry.part_threads[0];
        // The CPU works out y and z once for a row of threads, and a branch would cost it more.
        if K::AXES > 1 && (!IS_GPU || geometry.has_y_or_z != 0) {
            if IS_GPU {
                // Or LLVM would work these out for every launch, to save the branch.
                core::hint::cold_path();
            }
            let [_, y, z] = in_part;
            index += y as usize * geometry.threads[0] + z as usize * geometry.layer_threads;
            if (y >= geometry.part_threads[1]) | (z >= geometry.part_threads[2]) {
                inside_along_x = 0;
            }
        }
        let position = match K::AXES {
            1 => [index, 0, 0],
            _ => per_axis(|axis| geometry.first_thread(axis) + in_part[axis] as usize),
        };
        Self {
            position,
            index,
            is_inside: in_part[0] < inside_along_x,
        }
    }

    /// The index is worked out as a kernel would from its position, so that the two are one value.
    #[inline(always)]
    fn in_grid(geometry: &Geometry, in_part: [u32; 3]) -> Self {
        let narrow = per_axis(|axis| {
            position_of(
                geometry.first_block[axis],
                geometry.block_size[axis],
                in_part[axis],
            )
        });
        let is_within = |axis: usize| narrow[axis] < geometry.threads[axis] as u32;
        let position = per_axis(|axis| narrow[axis] as usize);
        let ([x, y, z], [width, height, _]) = (position, geometry.threads);
        Self {
            position,
            index: (z * height + y) * width + x,
            is_inside: is_within(0) & is_within(1) & is_within(2),
        }
    }
}
