use std::any::Any;

use fatbin_device::__private::{Storage, StorageMut, SumSlots};
use fatbin_device::Sum;

use crate::{Buffer, Device, Result};

/// The host's end of a kernel's `Sum`. It keeps growing from launch to launch until it is reset.
///
/// ```
/// # use fatbin_device::{Sum, Thread, kernel};
/// #[kernel]
/// pub fn count_odd(thread: Thread, values: &[u32], odd: Sum) {
///     odd.count(values[thread.index()] % 2 == 1);
/// }
///
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let values = device.upload(&[1, 2, 3])?;
/// let mut odd = device.total()?;
/// device.launch(3, count_odd(&values, &mut odd))?;
/// assert_eq!(odd.get()?, 2);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Total(pub(crate) Buffer<SumSlots>);

impl Device {
    /// A total at zero, for a kernel's `Sum`.
    ///
    /// # Errors
    /// If the device has no room.
    pub fn total(&self) -> Result<Total> {
        self.zeroed(1).map(Total)
    }
}

impl Total {
    /// Waits for the kernels that add to it, and reads it.
    ///
    /// # Errors
    /// Those of [`Buffer::to_vec`].
    pub fn get(&self) -> Result<u64> {
        let mut sum = 0_u64;
        for SumSlots(slots) in &self.0.to_vec()? {
            for &slot in slots {
                sum = sum.wrapping_add(slot);
            }
        }
        Ok(sum)
    }

    /// Sets it to zero.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn reset(&mut self) -> Result<()> {
        self.0.zero()
    }
}

// SAFETY: the buffer is this total's alone, and holds one `SumSlots`.
unsafe impl Storage<Sum<'static>> for Total {
    fn parts(&self) -> (usize, usize, &dyn Any) {
        self.0.parts()
    }
}

// SAFETY: the buffer is private, so a mutable borrow of the total is the only way to it.
unsafe impl StorageMut<Sum<'static>> for Total {}
