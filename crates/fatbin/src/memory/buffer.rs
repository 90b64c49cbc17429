use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use fatbin_device::__private::{Access, Storage, StorageMut};

use super::sealed::Elements;
use super::{Destination, Source};
use crate::backend::Place;
use crate::order::Need;
use crate::untyped::{Allocation, Contents, Span, wait_for_others};
use crate::{Device, Error, Plain, Result, Stream};

/// Memory on one [`Device`]. Its own methods use that device's default stream; [`Stream`] has them for any other.
///
/// ```
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut numbers = device.upload(&[1, 2, 3, 4])?;
/// numbers.write(2, &[30, 40])?;
/// assert_eq!(numbers.to_vec()?, [1, 2, 30, 40]);
/// # Ok::<(), fatbin::Error>(())
/// ```
///
/// # Across threads and streams
/// It is `Send` and `Sync`, and any stream of its GPU can use it. Work on it behaves as if each call had ended before
/// it returned: a stream that reads what another writes, or writes what another uses, waits for that work on the
/// device.
///
/// It may be dropped while work on it is queued, and that never waits: the memory goes to the GPU's pool, and its next
/// owner's work is ordered after ours. Only what closes the GPU waits, and a buffer keeps its GPU open.
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    elements: PhantomData<T>,
}

impl Device {
    /// A buffer of `len` zeros.
    ///
    /// # Errors
    /// Those of [`Stream::zeroed`].
    pub fn zeroed<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        self.default_stream().zeroed(len)
    }

    /// A buffer that holds a copy of `values`.
    ///
    /// # Errors
    /// Those of [`Stream::upload`].
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        self.default_stream().upload(values)
    }
}

/// Allocations.
///
/// One that finds no room first empties the GPU's pool. If it then fails, the device can still be used.
impl Stream {
    /// A buffer of `len` zeros.
    ///
    /// # Errors
    /// If the device has no room, or on OpenCL allows no buffer of that size.
    pub fn zeroed<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len, Contents::Zeros)
    }

    /// A buffer whose elements are whatever its memory last held, for a kernel or a copy to set.
    ///
    /// It comes from the pool in the order of the stream: if the stream has just dropped one of this size, that is
    /// used again, with no call to the driver, while the work on it is still queued.
    ///
    /// # Errors
    /// Those of [`zeroed`](Self::zeroed).
    pub fn temporary<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len, Contents::Any)
    }

    /// A buffer that holds a copy of `values`.
    ///
    /// # Errors
    /// Those of [`zeroed`](Self::zeroed), and if the host has no room for pinned memory.
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(self, values.len(), Contents::Unset)?;
        self.write(&mut buffer, values)?;
        Ok(buffer)
    }
}

impl<T: Plain> Buffer<T> {
    /// With `Contents::Unset`, every element must be written before the program gets it.
    pub(crate) fn new(stream: &Stream, len: usize, contents: Contents) -> Result<Self> {
        Ok(Self {
            allocation: Allocation::new::<T>(stream, Place::Device, len, contents)?,
            len,
            elements: PhantomData,
        })
    }

    /// Borrows `len` elements that another library owns.
    ///
    /// `owner` is what keeps them alive. It is dropped once this buffer has been, and our work on it is known to be
    /// done: at the latest in the first wait after that work, and without waits, as later such buffers are dropped.
    ///
    /// # Errors
    /// If `start` is null, or is not aligned for `T`.
    ///
    /// # Safety
    /// The elements are set, are in the memory of `device`, and stay there until `owner` is dropped. No other work on
    /// them runs beside ours: wait for it, or put ours into its stream with [`Stream::from_raw`].
    pub unsafe fn from_raw(
        device: &Device,
        start: *mut T,
        len: usize,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        if start.is_null() || !start.is_aligned() {
            return Err(Error::InvalidArgument(format!(
                "{start:p} cannot be borrowed: it must be a multiple of {}, and not null",
                align_of::<T>()
            )));
        }
        let address = start.expose_provenance();
        let bytes = len * size_of::<T>();
        // SAFETY: these bytes are set, are the device's, stay until `owner` is dropped, and have no other work on them.
        let allocation = unsafe { Allocation::borrowed(device, address, bytes, Box::new(owner)) };
        Ok(Self {
            allocation: Arc::new(allocation),
            len,
            elements: PhantomData,
        })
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

    /// Copies `values` to the elements from `start` on. See [`Stream::write`].
    ///
    /// # Errors
    /// If they do not fit, and those of [`Stream::write`].
    pub fn write(&mut self, start: usize, values: &[T]) -> Result<()> {
        let range = self.range_from(start, values.len())?;
        let stream = self.device().default_stream();
        stream.write(&mut self.view_mut(range)?, values)
    }

    /// Waits for the kernels that write the buffer, and fills `values` with the elements from `start` on.
    ///
    /// # Errors
    /// If it has too few elements, and those of [`Stream::read`].
    pub fn read(&self, start: usize, values: &mut [T]) -> Result<()> {
        let range = self.range_from(start, values.len())?;
        let part = self.view(range)?;
        self.device().default_stream().read(&part, values)
    }

    /// Waits for the kernels that write the buffer, and copies it to the host.
    ///
    /// # Errors
    /// Those of [`Stream::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.device().default_stream().to_vec(self)
    }

    /// Sets every element to zero.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn zero(&mut self) -> Result<()> {
        self.device().default_stream().zero(self)
    }

    /// Sets every element to `value`.
    ///
    /// # Errors
    /// Those of [`Stream::fill`].
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.device().default_stream().fill(self, value)
    }

    /// Copies all of `source`, which may be on any device, to the elements from `start` on. See [`Stream::copy`].
    ///
    /// # Errors
    /// If they do not fit, and those of [`Stream::copy`].
    pub fn copy_from(&mut self, start: usize, source: &Self) -> Result<()> {
        let range = self.range_from(start, source.len)?;
        let stream = self.device().default_stream();
        stream.copy(&mut self.view_mut(range)?, source)
    }

    /// A copy on `device`, which may be this buffer's own.
    ///
    /// # Errors
    /// If `device` has no room, and those of [`Stream::copy`].
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let mut copy = Self::new(&device.default_stream(), self.len, Contents::Unset)?;
        copy.copy_from(0, self)?;
        Ok(copy)
    }

    /// Waits for the work of all streams that reads or writes it, as another process or library needs before it begins.
    ///
    /// # Errors
    /// The panic of a kernel in that work, as [`Stream::synchronize`] would give it.
    pub fn synchronize(&self) -> Result<()> {
        wait_for_others(Span::of(&self.allocation), Access::Write, None)
    }

    /// Whether [`synchronize`](Self::synchronize) has nothing left to wait for. This does not wait.
    ///
    /// # Errors
    /// The panic of a kernel on a stream that is done with the buffer, even if another is not.
    pub fn try_synchronize(&self) -> Result<bool> {
        let Some(gpu) = self.device().gpu() else {
            return Ok(true);
        };
        let claim = Span::of(&self.allocation).claim(Access::Write);
        let mut is_idle = true;
        for (earlier, need) in claim.conflicts(None) {
            if !earlier.is_done()? {
                is_idle = false;
            } else if need == Need::Result {
                gpu.after_waiting(earlier.wait())?;
            }
        }
        Ok(is_idle)
    }

    /// The device address, for other GPU libraries.
    ///
    /// fatbin does not see their work: synchronize before they begin, and wait for them before the buffer
    /// is used or dropped.
    pub fn as_raw(&self) -> *mut T {
        Span::of(&self.allocation).pointer()
    }

    fn range_from(&self, start: usize, count: usize) -> Result<Range<usize>> {
        match start.checked_add(count) {
            Some(end) if end <= self.len => Ok(start..end),
            _ => Err(Error::InvalidArgument(format!(
                "{count} elements from {start} on do not fit a buffer of {}",
                self.len
            ))),
        }
    }
}

impl<T> Elements for Buffer<T> {
    fn elements(&self) -> (Span<'_>, usize) {
        (Span::of(&self.allocation), self.len)
    }
}

impl<T: Plain> Source for Buffer<T> {
    type Element = T;
}

impl<T: Plain> Destination for Buffer<T> {}

// SAFETY: the allocation holds `len` elements. A graph that shares it uses it only while it borrows this buffer.
unsafe impl<T> Storage<T> for Buffer<T> {
    fn parts(&self) -> (usize, usize, &dyn Any) {
        (self.allocation.address, self.len, &self.allocation)
    }
}

// SAFETY: a view or a replay that uses the elements would borrow this buffer, so a mutable borrow rules both out.
unsafe impl<T> StorageMut<T> for Buffer<T> {}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.allocation.device.id();
        write!(f, "Buffer({} elements on {device})", self.len)
    }
}
