mod allocation;

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

pub(crate) use allocation::Allocation;
use fatbin_device::__private::{Access, Storage};

use crate::backend::{Address, Contents, Queue};
use crate::{Device, Error, Plain, Result};

/// Memory on one [`Device`], freed when it is dropped. Its copies run on the default stream.
pub struct Buffer<T> {
    allocation: Allocation,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Plain> Buffer<T> {
    pub(crate) fn zeroed(device: &Device, len: usize) -> Result<Self> {
        Ok(Self {
            allocation: Allocation::new::<T>(device, len, Contents::Zeros)?,
            len,
            elements: PhantomData,
        })
    }

    pub(crate) fn uploaded(device: &Device, values: &[T]) -> Result<Self> {
        Self::filled(device, values.len(), |buffer| buffer.write(0, values))
    }

    /// `fill` must write every element, since nothing else sets them.
    fn filled(
        device: &Device,
        len: usize,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let mut buffer = Self {
            allocation: Allocation::new::<T>(device, len, Contents::Unset)?,
            len,
            elements: PhantomData,
        };
        fill(&mut buffer)?;
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// Copies `values` to the elements from `start` on.
    ///
    /// On a GPU they go through pinned memory, and this returns while the last of them are on their way.
    pub fn write(&mut self, start: usize, values: &[T]) -> Result<()> {
        let to = self.address_of(start, values.len())?;
        // SAFETY: the range was checked, and the queue prepared.
        unsafe {
            self.queue_for(Access::Write)?
                .write(to, values.as_ptr().cast(), size_of_val(values))
        }
    }

    /// Waits for the kernels that write the buffer, and fills `values` with the elements from `start` on.
    pub fn read(&self, start: usize, values: &mut [T]) -> Result<()> {
        // SAFETY: any bytes are a `T`.
        unsafe { self.read_into(start, values.as_mut_ptr(), values.len()) }
    }

    /// Waits for the kernels that write the buffer, and copies it to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        let out_of_memory = |_| Error::OutOfMemory {
            device: "cpu".into(),
            bytes: self.len * size_of::<T>(),
        };
        values.try_reserve_exact(self.len).map_err(out_of_memory)?;
        // SAFETY: there is room for `len` elements, and the read sets them all.
        unsafe {
            self.read_into(0, values.as_mut_ptr(), self.len)?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    /// Sets every element to zero.
    pub fn zero(&mut self) -> Result<()> {
        // SAFETY: the range is the allocation, and the queue is prepared.
        unsafe {
            self.queue_for(Access::Write)?
                .zero(self.allocation.address, self.len * size_of::<T>())
        }
    }

    /// Copies all of `source`, which may be on any device, to the elements from `start` on.
    ///
    /// GPUs of one vendor copy directly. Other pairs go through the host, a few megabytes at a time.
    pub fn copy_from(&mut self, start: usize, source: &Self) -> Result<()> {
        const STEP_BYTES: usize = 8 << 20;
        let (to, from) = (
            self.address_of(start, source.len)?,
            source.allocation.address,
        );
        let bytes = source.len * size_of::<T>();
        let (queue, source_queue) = (
            self.queue_for(Access::Write)?,
            source.queue_for(Access::Read)?,
        );
        let is_local = self.device().is(source.device());
        if !is_local {
            source_queue.wait()?;
        }
        // SAFETY: both ranges were checked. The source's own queue is idle or is this one, and if it is
        // another, this one drains before the borrow of `source` ends.
        unsafe {
            if queue.copy(to, source_queue, from, bytes)? {
                return if is_local { Ok(()) } else { queue.drain() };
            }
            let mut step = vec![MaybeUninit::<u8>::uninit(); bytes.min(STEP_BYTES)];
            for offset in (0..bytes).step_by(STEP_BYTES) {
                let len = STEP_BYTES.min(bytes - offset);
                source_queue.read(step.as_mut_ptr().cast(), from + offset, len)?;
                queue.write(to + offset, step.as_ptr().cast(), len)?;
            }
        }
        Ok(())
    }

    /// A copy on `device`, which may be this buffer's own.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        Self::filled(device, self.len, |copy| copy.copy_from(0, self))
    }

    /// The device address, for other GPU libraries.
    ///
    /// fatbin does not see their work: synchronize before they begin, and wait for them before the buffer
    /// is used or dropped.
    pub fn as_raw(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.allocation.address)
    }

    /// # Safety
    /// `to` has room for `count` elements.
    unsafe fn read_into(&self, start: usize, to: *mut T, count: usize) -> Result<()> {
        let from = self.address_of(start, count)?;
        // SAFETY: the caller's promise; the range was checked, and the queue prepared.
        unsafe {
            self.queue_for(Access::Read)?
                .read(to.cast(), from, count * size_of::<T>())
        }
    }

    fn queue_for(&self, access: Access) -> Result<&dyn Queue> {
        let queue = &self.device().0.default_queue;
        self.allocation.prepare(queue, access)?;
        Ok(&**queue)
    }

    fn address_of(&self, start: usize, count: usize) -> Result<Address> {
        if start.checked_add(count).is_none_or(|end| end > self.len) {
            let len = self.len;
            return Err(Error::InvalidArgument(format!(
                "{count} elements from {start} on do not fit a buffer of {len}"
            )));
        }
        Ok(self.allocation.address + start * size_of::<T>())
    }
}

// SAFETY: the allocation holds `len` elements and is this buffer's alone.
unsafe impl<T> Storage<T> for Buffer<T> {
    fn parts(&self) -> (usize, usize, &dyn Any) {
        (self.allocation.address, self.len, &self.allocation)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Buffer({} elements on {})",
            self.len,
            self.allocation.device.id()
        )
    }
}
