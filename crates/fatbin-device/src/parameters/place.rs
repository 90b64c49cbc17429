//! Works out where a thread is among those of its launch. Every thread pays for this before it starts.
//!
//! A *part* is what one call to the driver launches: see [`Geometry`]. A *grid* is a launch of a kernel whose `block`
//! has two or three sizes, and its positions fit 32 bits.

use crate::entry::{Entry, Geometry};

pub const IS_GPU: bool = cfg!(any(target_arch = "amdgpu", target_arch = "nvptx64"));

#[inline(always)]
pub fn per_axis<T>(value: impl Fn(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

/// `block * size + in_block`, along one axis of a part or of a grid.
#[inline(always)]
pub fn position_of(block: u32, size: u32, in_block: u32) -> u32 {
    cfg_select! {
        any(target_arch = "amdgpu", target_arch = "nvptx64") => {
            // SAFETY: even in whole blocks, both have fewer than 2^32 threads along an axis.
            unsafe { crate::backend::position(block, size, in_block) }
        }
        _ => block * size + in_block,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub position: [usize; 3],
    pub index: usize,
    pub is_inside: bool,
}

impl Place {
    #[inline(always)]
    pub fn in_any_launch<K: Entry>(geometry: &Geometry, in_part: [u32; 3]) -> Self {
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
    pub fn in_grid(geometry: &Geometry, in_part: [u32; 3]) -> Self {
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
