//! Temporary memory that outlives a call.

use std::any::Any;
use std::boxed::Box;
use std::fmt;
use std::vec::Vec;

use fatbin::{Buffer, Device, Plain, Result};

use crate::kernels::look_back::{Board, Schedule};

/// About a millisecond on a GPU, where a block that is running posts its total within microseconds.
const PATIENCE: u32 = 2048;

/// The temporary memory of the algorithms, on one device.
///
/// It starts empty, grows to what the calls need, and is freed when it is dropped. Keep it from call
/// to call, since allocating can take longer than the work. A sort needs a second copy of its keys and
/// values and 6% more for keys of four bytes, and the others need under 0.1% of their input.
///
/// ```
/// use fatbin_primitives::{Scratch, sort};
/// fatbin_primitives::instances!(sort<u32>);
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut scratch = Scratch::new(&device);
/// for batch in [[3_u32, 1, 2], [9, 8, 7]] {
///     let mut keys = device.upload(&batch)?;
///     sort(&mut keys, &mut scratch)?;
///     assert!(keys.to_vec()?.is_sorted());
/// }
/// # Ok(()) }
/// ```
pub struct Scratch {
    pub(super) device: Device,
    pub(super) board: Spare,
    pub(super) totals: Spare,
    pub(super) result: Spare,
    pub(super) keys: Spare,
    pub(super) values: Spare,
    pub(super) tile_counts: Spare,
    pub(super) digit_counts: Spare,
    has_progress: bool,
}

impl Scratch {
    /// Scratch for calls on buffers of `device`.
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            board: Spare::default(),
            totals: Spare::default(),
            result: Spare::default(),
            keys: Spare::default(),
            values: Spare::default(),
            tile_counts: Spare::default(),
            digit_counts: Spare::default(),
            has_progress: true,
        }
    }

    /// For tests: scans and compactions take their tiles from last to first, so that a block waits
    /// for others that cannot start before it has ended.
    #[doc(hidden)]
    pub fn __without_progress(device: &Device) -> Self {
        Self {
            has_progress: false,
            ..Self::new(device)
        }
    }

    pub(super) fn schedule(&self, tiles: usize) -> Schedule {
        Schedule {
            tiles,
            patience: if self.has_progress { PATIENCE } else { 2 },
            is_reversed: (!self.has_progress).into(),
        }
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scratch({})", self.device.id())
    }
}

/// The buffers for one purpose: at most one of each type.
#[derive(Default)]
pub struct Spare(Vec<Box<dyn Any + Send + Sync>>);

impl Spare {
    /// A buffer of `len` elements or more, with whatever its last use has left in it.
    pub fn at_least<T: Plain>(&mut self, device: &Device, len: usize) -> Result<&mut Buffer<T>> {
        // One that is too short goes first, since its successor may need the room.
        self.0.retain(|kept| {
            let buffer = kept.downcast_ref::<Buffer<T>>();
            buffer.is_none_or(|buffer| buffer.len() >= len)
        });
        if !self.0.iter().any(|kept| kept.is::<Buffer<T>>()) {
            self.0.push(Box::new(device.zeroed::<T>(len)?));
        }
        let found = self.0.iter_mut().find_map(|kept| kept.downcast_mut());
        Ok(found.expect("it was there, or has just been added"))
    }

    /// The same, full of zeros.
    pub fn zeros(&mut self, device: &Device, len: usize) -> Result<&mut Buffer<u64>> {
        let buffer = self.at_least(device, len)?;
        buffer.zero()?;
        Ok(buffer)
    }

    /// An empty board for the look-back of `tiles` totals of type `T`.
    pub fn for_tiles<T>(&mut self, device: &Device, tiles: usize) -> Result<&mut Buffer<u64>> {
        self.zeros(device, Board::words::<T>(tiles))
    }
}
