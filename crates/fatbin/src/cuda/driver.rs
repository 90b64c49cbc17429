use std::ffi::{CStr, c_char, c_int};

use fatbin_format::{TargetId, Vendor, Version};

use crate::backend::Address;
use crate::driver::{Api, Driver, Gpu, Handle, Lookup, Status, function_table, text_of};
use crate::{RawDevice, Result};

const INTEGRATED: c_int = 18;
const SM_MAJOR: c_int = 75;
const SM_MINOR: c_int = 76;

function_table!(CudaApi {
    fn error_name(code: c_int, name: *mut *const c_char) = cuGetErrorName;
    fn device(device: *mut c_int, ordinal: c_int) = cuDeviceGet;
    fn name(name: *mut u8, room: c_int, device: c_int) = cuDeviceGetName;
    fn attribute(value: *mut c_int, attribute: c_int, device: c_int) = cuDeviceGetAttribute;
    fn memory(bytes: *mut usize, device: c_int) = cuDeviceTotalMem_v2;
    fn retain_context(context: *mut Handle, device: c_int) = cuDevicePrimaryCtxRetain;
    fn release_context(device: c_int) = cuDevicePrimaryCtxRelease;
    fn set_context(context: Handle) = cuCtxSetCurrent;
    fn copy_between(to: Address, to_context: Handle, from: Address, from_context: Handle, bytes: usize, stream: Handle)
        = cuMemcpyPeerAsync;
});

pub struct Cuda {
    common: Api,
    own: CudaApi,
}

impl Cuda {
    pub fn bind(lookup: Lookup) -> Result<Box<dyn Driver>, String> {
        // Drivers before CUDA 11 have only the first version of this function.
        let newest = |name: &str| match name {
            "cuDevicePrimaryCtxRelease" => {
                lookup("cuDevicePrimaryCtxRelease_v2").or_else(|| lookup(name))
            }
            _ => lookup(name),
        };
        Ok(Box::new(Self {
            common: Api::resolve(lookup, 1)?,
            own: CudaApi::resolve(&newest, 0)?,
        }))
    }

    fn get<T: Default>(&self, call: impl FnOnce(*mut T) -> Status) -> Result<T> {
        let mut value = T::default();
        self.check(call(&mut value))?;
        Ok(value)
    }

    fn device(&self, ordinal: c_int) -> Result<c_int> {
        // SAFETY: the call writes one integer.
        self.get(|device| unsafe { self.own.device(device, ordinal) })
    }
}

impl Driver for Cuda {
    fn api(&self) -> &Api {
        &self.common
    }

    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    fn error_name(&self, code: c_int) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: the driver leaves null or gives a static C string.
        unsafe {
            let is_known = self.own.error_name(code, &mut name).code == 0 && !name.is_null();
            is_known.then(|| text_of(CStr::from_ptr(name).to_bytes()))
        }
    }

    fn decode_version(&self, number: u32) -> Version {
        Version(number / 1000, number % 1000 / 10)
    }

    fn end_of_extra(&self) -> usize {
        0
    }

    fn describe(&self, ordinal: c_int) -> Result<Gpu> {
        let device = self.device(ordinal)?;
        let mut name = [0; 256];
        // SAFETY: the call is told how much room there is.
        self.check(unsafe {
            self.own
                .name(name.as_mut_ptr(), name.len() as c_int, device)
        })?;
        // SAFETY: the call writes one integer.
        let attribute =
            |attribute| self.get(|value| unsafe { self.own.attribute(value, attribute, device) });
        let architecture = format!("sm_{}{}", attribute(SM_MAJOR)?, attribute(SM_MINOR)?);
        Ok(Gpu {
            name: text_of(&name),
            target: TargetId::bare(&architecture),
            architecture,
            is_integrated: attribute(INTEGRATED)? != 0,
            // SAFETY: the call writes one size.
            memory_bytes: self.get(|bytes| unsafe { self.own.memory(bytes, device) })?,
            pci: None,
        })
    }

    fn attach(&self, ordinal: c_int) -> Result<Handle> {
        let device = self.device(ordinal)?;
        // SAFETY: the call writes one handle.
        self.get(|context| unsafe { self.own.retain_context(context, device) })
    }

    unsafe fn make_current(&self, device: Handle) -> Status {
        // SAFETY: the caller's promise.
        unsafe { self.own.set_context(device) }
    }

    unsafe fn copy_between(
        &self,
        to: (Address, Handle),
        from: (Address, Handle),
        bytes: usize,
        stream: Handle,
    ) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            self.own
                .copy_between(to.0, to.1, from.0, from.1, bytes, stream)
        }
    }

    unsafe fn detach(&self, ordinal: c_int) {
        // SAFETY: the caller's promise. In every driver so far, a device's handle is its ordinal.
        let _ = unsafe {
            self.own
                .release_context(self.device(ordinal).unwrap_or(ordinal))
        };
    }

    fn raw(&self, ordinal: c_int, device: Handle) -> RawDevice {
        RawDevice::Cuda {
            ordinal,
            context: std::ptr::with_exposed_provenance_mut(device),
        }
    }
}
