//! A share of one GPU, and the handles that live in it.

use std::ffi::c_int;
use std::sync::Arc;

use super::{Api, Driver, Handle, Status};
use crate::Result;

pub struct Context {
    pub driver: &'static dyn Driver,
    pub ordinal: c_int,
    pub handle: Handle,
}

impl Context {
    pub fn attach(driver: &'static dyn Driver, ordinal: c_int) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            driver,
            ordinal,
            handle: driver.attach(ordinal)?,
        }))
    }

    /// Makes a checked call with this device current. Anything may have changed that since the last call.
    pub fn call(&self, call: impl FnOnce(&Api) -> Status) -> Result<()> {
        // SAFETY: the device is attached while `self` lives.
        let made_current = unsafe { self.driver.make_current(self.handle) };
        self.driver.check(made_current)?;
        self.driver.check(call(self.driver.api()))
    }

    /// Makes a call that gives something back.
    pub fn get(&self, call: impl FnOnce(&Api, *mut Handle) -> Status) -> Result<Handle> {
        let mut handle = 0;
        self.call(|api| call(api, &mut handle))?;
        Ok(handle)
    }

    /// Makes a call that gives back a handle, for `release` to free.
    pub fn own(
        self: &Arc<Self>,
        release: Release,
        create: impl FnOnce(&Api, *mut Handle) -> Status,
    ) -> Result<Owned> {
        Ok(Owned {
            handle: self.get(create)?,
            context: self.clone(),
            release,
        })
    }

    /// # Safety
    /// `release` frees this kind of handle, which nothing uses again.
    pub unsafe fn release(&self, release: Release, handle: Handle) {
        // SAFETY: the caller's promise. A failure has no remedy, and does not stop the attempt to free.
        unsafe {
            let _ = self.driver.make_current(self.handle);
            let _ = release(self.driver.api(), handle);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: everything made in this context holds it, and so is gone.
        unsafe { self.driver.detach(self.ordinal) }
    }
}

type Release = unsafe fn(&Api, Handle) -> Status;

/// A module, stream, event or piece of pinned memory.
pub struct Owned {
    pub handle: Handle,
    pub context: Arc<Context>,
    release: Release,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `own` paired the handle with its release, and this is its only owner.
        unsafe { self.context.release(self.release, self.handle) }
    }
}
