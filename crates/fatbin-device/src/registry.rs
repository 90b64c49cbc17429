//! The host's description of each kernel, and the list of those that the program has.

#![allow(missing_docs, reason = "exported only through `__private`")]

use core::any::TypeId;
use core::ops::Range;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};
use std::vec::Vec;

use crate::entry::Entry;
use crate::geometry::MAX_GRID_SIDE;
use crate::runner::run_blocks;
use crate::shape::Shape;

/// A kernel that is not generic, or one listed instance of one that is.
pub struct Kernel {
    /// Such as `fill` or `fold<f32, 256>`. Other kernels may have it too.
    pub name: &'static str,
    /// The path of the module that defines or lists it.
    pub module: &'static str,
    pub signature: &'static [u8],
    pub shape: Shape,
    pub max_block_threads: u32,
    /// The size of its blocks, if the kernel has fixed that.
    pub block: Option<[u32; 3]>,
    /// The most threads that a launch may have along each axis.
    pub max_threads: [usize; 3],
    /// Runs a range of blocks on the calling thread; see `run_blocks`.
    pub run_blocks: unsafe fn(*const u64, usize, Range<usize>),
    /// Of its [`Entry`].
    entry: TypeId,
}

/// By their [`Entry`]. An instance that is listed in several places has a description for each.
static KERNELS: RwLock<BTreeMap<TypeId, Vec<&'static Kernel>>> = RwLock::new(BTreeMap::new());

impl Kernel {
    pub const fn of<K: Entry + 'static>(
        name: &'static str,
        module: &'static str,
        signature: &'static [u8],
    ) -> Self {
        Self {
            name,
            module,
            signature,
            shape: K::SHAPE,
            max_block_threads: K::MAX_BLOCK_THREADS,
            block: K::BLOCK,
            max_threads: match (K::IS_GRID, K::AXES) {
                (false, 1) => [usize::MAX, 1, 1],
                (false, _) => [usize::MAX; 3],
                (true, 2) => [MAX_GRID_SIDE, MAX_GRID_SIDE, 1],
                (true, _) => [MAX_GRID_SIDE; 3],
            },
            run_blocks: run_blocks::<K>,
            entry: TypeId::of::<K>(),
        }
    }

    /// The instance `K` of a generic kernel, if any crate of the program lists it.
    pub(crate) fn listed<K: 'static>() -> Option<&'static Self> {
        let kernels = KERNELS.read().unwrap_or_else(PoisonError::into_inner);
        kernels.get(&TypeId::of::<K>())?.first().copied()
    }

    /// This and every other listing of the same instance. The GPU code may hold only some of them.
    pub fn listings(&'static self) -> Vec<&'static Self> {
        let kernels = KERNELS.read().unwrap_or_else(PoisonError::into_inner);
        let listings = kernels.get(&self.entry).cloned();
        listings.unwrap_or_else(|| std::vec![self])
    }
}

pub fn register(kernel: &'static Kernel) {
    let mut kernels = KERNELS.write().unwrap_or_else(PoisonError::into_inner);
    kernels.entry(kernel.entry).or_default().push(kernel);
}

/// Every kernel that is linked into this program, for checking a code object when it is loaded.
pub fn kernels() -> Vec<&'static Kernel> {
    let kernels = KERNELS.read().unwrap_or_else(PoisonError::into_inner);
    kernels.values().flatten().copied().collect()
}
