use std::ffi::{CStr, c_char, c_int, c_void};

use fatbin_format::{TargetId, Vendor, Version};

use super::properties::PropertyReader;
use crate::backend::Address;
use crate::discovery::{Gpu, Kind, Lookup, text_of};
use crate::driver::{
    Api, Driver, GraphApi, Handle, SharingApi, SharingNumbers, Status, function_table,
};
use crate::{RawDevice, Result};

// The numbers are those of `hip_runtime_api.h`. The test below compares them.
const INTEGRATED: c_int = 16;
const THREADS_PER_UNIT: c_int = 57;
const COMPUTE_UNITS: c_int = 63;
/// The domain, the bus and the device.
const PCI_ADDRESS: [c_int; 3] = [69, 67, 68];
/// Portable, mapped and coherent.
const PINNING_FLAGS: u32 = 0x4000_0003;
const FINE_GRAINED: u32 = 1;
const SHARING: SharingNumbers = SharingNumbers {
    host_atomics: 15,
    link_atomics: 2,
    // It is 0 in the headers of ROCm 5.2, and 1 in those of 6.
    import_flags: &[1, 0],
};
/// Graphs before this release are a beta, and no faster than their steps.
const FIRST_WITH_GRAPHS: Version = Version(6, 0);

function_table!(hip: HipApi {
    fn take_last_error() = hipGetLastError;
    fn device(ordinal: *mut c_int) = hipGetDevice;
    fn set_device(ordinal: c_int) = hipSetDevice;
    fn attribute(value: *mut c_int, attribute: c_int, ordinal: c_int) = hipDeviceGetAttribute;
    fn allocate_with_flags(address: *mut Address, bytes: usize, flags: u32) = hipExtMallocWithFlags;
    fn enable_peer(peer: c_int, flags: u32) = hipDeviceEnablePeerAccess;
    fn copy_between(to: Address, to_device: c_int, from: Address, from_device: c_int, bytes: usize, stream: Handle)
        = hipMemcpyPeerAsync;
});

type ErrorName = unsafe extern "C" fn(c_int) -> *const c_char;

pub struct Hip {
    common: Api,
    own: HipApi,
    graphs: Option<GraphApi>,
    sharing: Option<SharingApi>,
    properties: PropertyReader,
    error_name: ErrorName,
}

impl Hip {
    pub fn bind(lookup: Lookup) -> Result<Box<dyn Driver>, String> {
        let common = Api::resolve(lookup, 0)?;
        let own = HipApi::resolve(lookup, 0)?;
        let error_name =
            lookup("hipGetErrorName").ok_or("it lacks the function hipGetErrorName")?;
        // SAFETY: that function has this signature.
        let error_name = unsafe { std::mem::transmute::<*const c_void, ErrorName>(error_name) };
        Ok(Box::new(Self {
            common,
            own,
            graphs: GraphApi::resolve(lookup, 0).ok(),
            sharing: SharingApi::resolve(lookup, 0).ok(),
            properties: PropertyReader::resolve(lookup)?,
            error_name,
        }))
    }

    /// `None` if this release does not have it. None of them decides whether a GPU can be used.
    fn attribute(&self, attribute: c_int, ordinal: c_int) -> Option<u32> {
        let mut value = 0;
        // SAFETY: the call writes one integer.
        let status = unsafe { self.own.attribute(&mut value, attribute, ordinal) };
        self.check(status).ok().map(|()| value as u32)
    }
}

impl Driver for Hip {
    fn api(&self) -> &Api {
        &self.common
    }

    fn graphs(&self, version: Option<Version>) -> Option<&GraphApi> {
        self.graphs
            .as_ref()
            .filter(|_| version >= Some(FIRST_WITH_GRAPHS))
    }

    fn sharing(&self) -> Option<(&SharingApi, SharingNumbers)> {
        Some((self.sharing.as_ref()?, SHARING))
    }

    fn vendor(&self) -> Vendor {
        Vendor::Amd
    }

    fn error_name(&self, code: c_int) -> Option<String> {
        // SAFETY: it takes any number.
        let name = unsafe { (self.error_name)(code) };
        if name.is_null() {
            return None;
        }
        // SAFETY: HIP's names are static C strings.
        let name = unsafe { CStr::from_ptr(name) };
        Some(text_of(name.to_bytes()))
    }

    fn decode_version(&self, number: u32) -> Version {
        Version(number / 10_000_000, number / 100_000 % 100)
    }

    fn end_of_extra(&self) -> usize {
        3
    }

    fn pinning_flags(&self) -> u32 {
        PINNING_FLAGS
    }

    fn forget_last_error(&self) {
        // SAFETY: it takes no argument.
        let _ = unsafe { self.own.take_last_error() };
    }

    fn describe(&self, ordinal: c_int) -> Result<Gpu> {
        let (status, mut gpu) = self.properties.read(ordinal);
        self.check(status)?;
        // Some releases call every APU discrete, so our table has a say too.
        let hip_says_so = matches!(self.attribute(INTEGRATED, ordinal), Some(1..));
        let table_says_so = gpu.target.as_ref().is_some_and(TargetId::is_integrated);
        gpu.kind = Kind::of_gpu(hip_says_so || table_says_so);
        let count = |attribute| {
            self.attribute(attribute, ordinal)
                .map_or(1, |count| count.max(1) as usize)
        };
        gpu.compute_units = count(COMPUTE_UNITS);
        gpu.threads_per_unit = count(THREADS_PER_UNIT);
        let pci = PCI_ADDRESS.map(|part| self.attribute(part, ordinal));
        if let [Some(domain), Some(bus), Some(device)] = pci {
            gpu.pci = Some([domain, bus, device]);
        }
        Ok(gpu)
    }

    fn device(&self, ordinal: c_int) -> Result<c_int> {
        Ok(ordinal)
    }

    fn attach(&self, ordinal: c_int) -> Result<Handle> {
        Ok(ordinal as Handle)
    }

    fn current_before(&self, _: c_int) -> Result<Option<Handle>> {
        let mut ordinal = 0;
        // SAFETY: the call writes one integer.
        self.check(unsafe { self.own.device(&mut ordinal) })?;
        Ok(Some(ordinal as Handle))
    }

    unsafe fn make_current(&self, device: Handle) -> Status {
        // SAFETY: HIP checks the ordinal.
        unsafe { self.own.set_device(device as c_int) }
    }

    unsafe fn allow_shared_memory(&self, _: Handle, _: usize) -> Result<()> {
        Ok(())
    }

    fn allocate_fine_grained(&self, address: &mut Address, bytes: usize) -> Status {
        // SAFETY: the call writes one address.
        unsafe { self.own.allocate_with_flags(address, bytes, FINE_GRAINED) }
    }

    unsafe fn enable_peer(&self, peer: Handle) -> Status {
        // SAFETY: HIP checks the ordinal.
        unsafe { self.own.enable_peer(peer as c_int, 0) }
    }

    unsafe fn copy_between(
        &self,
        (to, to_gpu): (Address, Handle),
        (from, from_gpu): (Address, Handle),
        bytes: usize,
        stream: Handle,
    ) -> Status {
        // SAFETY: both handles are ordinals, each range is allocated on its own GPU, and the stream is live.
        unsafe {
            self.own
                .copy_between(to, to_gpu as c_int, from, from_gpu as c_int, bytes, stream)
        }
    }

    unsafe fn detach(&self, _: c_int, _: Handle) {}

    fn raw(&self, ordinal: c_int, _: Handle) -> RawDevice {
        RawDevice::Hip { ordinal }
    }
}

#[test]
fn attributes_match_hip_runtime_sys() {
    use hip_runtime_sys::hipDeviceAttribute_t::*;

    assert_eq!(INTEGRATED, hipDeviceAttributeIntegrated as c_int);
    assert_eq!(
        THREADS_PER_UNIT,
        hipDeviceAttributeMaxThreadsPerMultiProcessor as c_int
    );
    assert_eq!(
        COMPUTE_UNITS,
        hipDeviceAttributeMultiprocessorCount as c_int
    );
    let flags = [
        hip_runtime_sys::hipHostMallocPortable,
        hip_runtime_sys::hipHostMallocMapped,
        hip_runtime_sys::hipHostMallocCoherent,
    ];
    assert_eq!(PINNING_FLAGS, flags.iter().sum());
    assert_eq!(FINE_GRAINED, hip_runtime_sys::hipDeviceMallocFinegrained);
    assert_eq!(
        SHARING.host_atomics,
        hipDeviceAttributeHostNativeAtomicSupported as c_int
    );
    assert_eq!(
        SHARING.link_atomics,
        hip_runtime_sys::hipDeviceP2PAttr::hipDevP2PAttrNativeAtomicSupported as c_int
    );
    let pci = [
        hipDeviceAttributePciDomainID,
        hipDeviceAttributePciBusId,
        hipDeviceAttributePciDeviceId,
    ];
    assert_eq!(PCI_ADDRESS, pci.map(|attribute| attribute as c_int));
}
