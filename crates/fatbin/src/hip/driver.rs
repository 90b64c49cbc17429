use std::ffi::{CStr, c_char, c_int, c_void};

use fatbin_format::{Vendor, Version};

use super::properties::PropertyReader;
use crate::backend::Address;
use crate::driver::{Api, Driver, Gpu, Handle, Lookup, Status, function_table, text_of};
use crate::{RawDevice, Result};

const INTEGRATED: c_int = 16;
/// The domain, the bus and the device.
const PCI_ADDRESS: [c_int; 3] = [69, 67, 68];

function_table!(hip: HipApi {
    fn set_device(ordinal: c_int) = hipSetDevice;
    fn attribute(value: *mut c_int, attribute: c_int, ordinal: c_int) = hipDeviceGetAttribute;
    fn copy_between(to: Address, to_device: c_int, from: Address, from_device: c_int, bytes: usize, stream: Handle)
        = hipMemcpyPeerAsync;
});

type ErrorName = unsafe extern "C" fn(c_int) -> *const c_char;

pub struct Hip {
    common: Api,
    own: HipApi,
    properties: PropertyReader,
    error_name: ErrorName,
}

impl Hip {
    pub fn bind(lookup: Lookup) -> Result<Box<dyn Driver>, String> {
        let (common, own) = (Api::resolve(lookup, 0)?, HipApi::resolve(lookup, 0)?);
        let error_name =
            lookup("hipGetErrorName").ok_or("it lacks the function hipGetErrorName")?;
        // SAFETY: that function has this signature.
        let error_name = unsafe { std::mem::transmute::<*const c_void, ErrorName>(error_name) };
        Ok(Box::new(Self {
            common,
            own,
            properties: PropertyReader::resolve(lookup)?,
            error_name,
        }))
    }

    /// `None` if this release does not have it. None of them decides whether a GPU can be used.
    fn attribute(&self, attribute: c_int, ordinal: c_int) -> Option<u32> {
        let mut value = 0;
        // SAFETY: the call writes one integer.
        (unsafe { self.own.attribute(&mut value, attribute, ordinal) }.code == 0)
            .then_some(value as u32)
    }
}

impl Driver for Hip {
    fn api(&self) -> &Api {
        &self.common
    }

    fn vendor(&self) -> Vendor {
        Vendor::Amd
    }

    fn error_name(&self, code: c_int) -> Option<String> {
        // SAFETY: HIP gives null or a static C string.
        unsafe {
            (self.error_name)(code)
                .as_ref()
                .map(|name| text_of(CStr::from_ptr(name).to_bytes()))
        }
    }

    fn decode_version(&self, number: u32) -> Version {
        Version(number / 10_000_000, number / 100_000 % 100)
    }

    fn end_of_extra(&self) -> usize {
        3
    }

    fn describe(&self, ordinal: c_int) -> Result<Gpu> {
        let (status, mut gpu) = self.properties.read(ordinal);
        self.check(status)?;
        // Some releases call every APU discrete, so our table has a say too.
        gpu.is_integrated = self
            .attribute(INTEGRATED, ordinal)
            .is_some_and(|flag| flag != 0)
            || gpu
                .target
                .as_ref()
                .is_some_and(|target| target.is_integrated());
        if let [Some(domain), Some(bus), Some(device)] =
            PCI_ADDRESS.map(|part| self.attribute(part, ordinal))
        {
            gpu.pci = Some([domain, bus, device]);
        }
        Ok(gpu)
    }

    fn attach(&self, ordinal: c_int) -> Result<Handle> {
        Ok(ordinal as Handle)
    }

    unsafe fn make_current(&self, device: Handle) -> Status {
        // SAFETY: HIP checks the ordinal.
        unsafe { self.own.set_device(device as c_int) }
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
                .copy_between(to.0, to.1 as c_int, from.0, from.1 as c_int, bytes, stream)
        }
    }

    unsafe fn detach(&self, _: c_int) {}

    fn raw(&self, ordinal: c_int, _: Handle) -> RawDevice {
        RawDevice::Hip { ordinal }
    }
}

#[test]
fn attributes_match_hip_runtime_sys() {
    use hip_runtime_sys::hipDeviceAttribute_t::*;

    assert_eq!(INTEGRATED, hipDeviceAttributeIntegrated as c_int);
    let pci = [
        hipDeviceAttributePciDomainID,
        hipDeviceAttributePciBusId,
        hipDeviceAttributePciDeviceId,
    ];
    assert_eq!(PCI_ADDRESS, pci.map(|attribute| attribute as c_int));
}
