//! Where a GPU thread leaves word of a panic. The host reads it after it has waited for the device.

#![allow(missing_docs, reason = "exported only through `__private`")]

use core::panic::Location;
use core::sync::atomic::AtomicPtr;

/// One per loaded code object, exported as `fatbin_panic`.
///
/// Every bounds check holds a copy of `report`, so that stores as little as it can. The kernel
/// `fatbin_describe_panic`, which the host launches once it has seen a location, does the rest.
#[repr(C)]
pub struct PanicRecord {
    /// Null until a thread panics.
    pub location: AtomicPtr<Location<'static>>,
    /// The launch's shared memory size, which the host makes different for each kernel.
    pub badge: u32,
    pub line: u32,
    pub column: u32,
    /// Padded with zeros. A longer path keeps its end.
    pub file: [u8; 236],
}

impl PanicRecord {
    pub const fn empty() -> Self {
        Self {
            location: AtomicPtr::new(core::ptr::null_mut()),
            badge: 0,
            line: 0,
            column: 0,
            file: [0; _],
        }
    }
}

impl PanicRecord {
    /// Records the first panic and ends the thread. A trap would take the driver's context with it.
    ///
    /// The message is left alone: to touch it would pull `core::fmt` into every kernel.
    ///
    /// # Safety
    /// As for [`Self::note`].
    #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
    #[inline(always)]
    pub unsafe fn report(record: *mut Self, info: &core::panic::PanicInfo<'_>) -> ! {
        let location = info.location().unwrap_or(Location::caller());
        // SAFETY: `note` asks what this function does.
        unsafe { Self::note(record, location, crate::backend::shared_bytes()) };
        crate::backend::exit_thread()
    }

    /// Keeps the location if it is the first.
    ///
    /// # Safety
    /// `record` is valid, only this function writes to it while kernels run, and `location` is never freed.
    #[inline(always)]
    pub unsafe fn note(record: *mut Self, location: &Location<'_>, badge: u32) {
        use core::sync::atomic::Ordering::Relaxed;

        let location = core::ptr::from_ref(location).cast_mut().cast();
        // SAFETY: the exchange lets one thread through to the plain field.
        unsafe {
            if (*record)
                .location
                .compare_exchange(core::ptr::null_mut(), location, Relaxed, Relaxed)
                .is_ok()
            {
                (*record).badge = badge;
            }
        }
    }

    /// Copies the location to where the host can read it.
    #[inline(always)]
    pub fn describe(&mut self) {
        // SAFETY: `report` stored this address, and the compiler keeps every location in static memory.
        let Some(location) = (unsafe { self.location.get_mut().as_ref() }) else {
            return;
        };
        (self.line, self.column) = (location.line(), location.column());
        let file = location.file().as_bytes();
        let end = file.iter().skip(file.len().saturating_sub(self.file.len()));
        for (to, from) in self.file.iter_mut().zip(end) {
            // SAFETY: a write through a reference. Volatile keeps LLVM from unrolling the loop.
            unsafe { core::ptr::write_volatile(to, *from) }
        }
    }
}
