use std::ffi::{CStr, c_char, c_int, c_void};

use fatbin_device::__private::MAX_DECLARED_SHARED_BYTES;
use fatbin_format::{TargetId, Vendor, Version};

use crate::backend::Address;
use crate::discovery::{Gpu, Kind, Lookup, text_of};
use crate::driver::{
    Api, Driver, GraphApi, Handle, SharingApi, SharingNumbers, Status, function_table,
};
use crate::launch::MAX_BLOCK_THREADS;
use crate::{RawDevice, Result};

// The numbers are those of <https://docs.nvidia.com/cuda/cuda-driver-api/group__CUDA__TYPES.html>.
const COMPUTE_UNITS: c_int = 16;
const INTEGRATED: c_int = 18;
const THREADS_PER_UNIT: c_int = 39;
const SM_MAJOR: c_int = 75;
const SM_MINOR: c_int = 76;
const SHARED_BYTES_ON_REQUEST: c_int = 97;
/// Of a function, unlike the others.
const MAX_ADDED_SHARED_BYTES: c_int = 8;
/// Portable and mapped.
const PINNING_FLAGS: u32 = 3;
const NO_CONTEXT: Handle = 0;
const INVALID_PTX: c_int = 218;
/// The options that give the compiler a buffer for its errors, and its size.
const ERROR_LOG: [c_int; 2] = [5, 6];
const SHARING: SharingNumbers = SharingNumbers {
    host_atomics: 86,
    link_atomics: 3,
    import_flags: &[1],
};

function_table!(CudaApi {
    fn error_name(code: c_int, name: *mut *const c_char) = cuGetErrorName;
    fn device(device: *mut c_int, ordinal: c_int) = cuDeviceGet;
    fn name(name: *mut u8, room: c_int, device: c_int) = cuDeviceGetName;
    fn attribute(value: *mut c_int, attribute: c_int, device: c_int) = cuDeviceGetAttribute;
    fn memory(bytes: *mut usize, device: c_int) = cuDeviceTotalMem_v2;
    fn retain_context(context: *mut Handle, device: c_int) = cuDevicePrimaryCtxRetain;
    fn release_context(device: c_int) = cuDevicePrimaryCtxRelease;
    fn context_state(device: c_int, flags: *mut u32, is_active: *mut c_int) = cuDevicePrimaryCtxGetState;
    fn context(context: *mut Handle) = cuCtxGetCurrent;
    fn set_context(context: Handle) = cuCtxSetCurrent;
    fn load_with_options(module: *mut Handle, image: *const c_void, count: u32, options: *const c_int, values: *mut usize)
        = cuModuleLoadDataEx;
    fn set_function_attribute(function: Handle, attribute: c_int, value: c_int) = cuFuncSetAttribute;
    fn enable_peer(peer: Handle, flags: u32) = cuCtxEnablePeerAccess;
    fn copy_between(to: Address, to_context: Handle, from: Address, from_context: Handle, bytes: usize, stream: Handle)
        = cuMemcpyPeerAsync;
});

pub struct Cuda {
    common: Api,
    own: CudaApi,
    graphs: Option<GraphApi>,
    sharing: Option<SharingApi>,
}

impl Cuda {
    pub fn bind(lookup: Lookup) -> Result<Box<dyn Driver>, String> {
        // Drivers before CUDA 11 have only the first version of these functions.
        let newest = |name: &str| match name {
            "cuDevicePrimaryCtxRelease" | "cuIpcOpenMemHandle" => {
                lookup(&format!("{name}_v2")).or_else(|| lookup(name))
            }
            _ => lookup(name),
        };
        Ok(Box::new(Self {
            common: Api::resolve(lookup, 1)?,
            own: CudaApi::resolve(&newest, 0)?,
            graphs: GraphApi::resolve(lookup, 1).ok(),
            sharing: SharingApi::resolve(&newest, 1).ok(),
        }))
    }

    fn get<T: Default>(&self, call: impl FnOnce(*mut T) -> Status) -> Result<T> {
        let mut value = T::default();
        self.check(call(&mut value))?;
        Ok(value)
    }
}

impl Driver for Cuda {
    fn api(&self) -> &Api {
        &self.common
    }

    fn graphs(&self, _: Option<Version>) -> Option<&GraphApi> {
        self.graphs.as_ref()
    }

    fn sharing(&self) -> Option<(&SharingApi, SharingNumbers)> {
        Some((self.sharing.as_ref()?, SHARING))
    }

    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    fn error_name(&self, code: c_int) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: the call writes one pointer.
        let status = unsafe { self.own.error_name(code, &mut name) };
        if status.code != 0 || name.is_null() {
            return None;
        }
        // SAFETY: the driver's names are static C strings.
        let name = unsafe { CStr::from_ptr(name) };
        Some(text_of(name.to_bytes()))
    }

    fn own_advice(&self, call: &str, code: c_int) -> Option<&'static str> {
        super::advice::on(call, code)
    }

    fn decode_version(&self, number: u32) -> Version {
        Version(number / 1000, number % 1000 / 10)
    }

    fn end_of_extra(&self) -> usize {
        0
    }

    fn pinning_flags(&self) -> u32 {
        PINNING_FLAGS
    }

    // Only CUDA's runtime keeps one, and we do not use that.
    fn forget_last_error(&self) {}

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
            kind: Kind::of_gpu(attribute(INTEGRATED)? != 0),
            // SAFETY: the call writes one size.
            memory_bytes: self.get(|bytes| unsafe { self.own.memory(bytes, device) })?,
            // A GPU before Volta has nothing to request.
            shared_bytes: MAX_DECLARED_SHARED_BYTES
                .max(attribute(SHARED_BYTES_ON_REQUEST)? as usize),
            block_threads: MAX_BLOCK_THREADS,
            compute_units: attribute(COMPUTE_UNITS)? as usize,
            threads_per_unit: attribute(THREADS_PER_UNIT)? as usize,
            pci: None,
        })
    }

    fn device(&self, ordinal: c_int) -> Result<c_int> {
        // SAFETY: the call writes one integer.
        self.get(|device| unsafe { self.own.device(device, ordinal) })
    }

    fn attach(&self, ordinal: c_int) -> Result<Handle> {
        let device = self.device(ordinal)?;
        // SAFETY: the call writes one handle.
        self.get(|context| unsafe { self.own.retain_context(context, device) })
    }

    /// A thread without a context keeps that of the first GPU, as it would get it from CUDA's runtime. That spares
    /// most programs two calls in each launch.
    fn current_before(&self, ordinal: c_int) -> Result<Option<Handle>> {
        // SAFETY: the call writes one handle.
        let context = self.get(|context| unsafe { self.own.context(context) })?;
        Ok((context != NO_CONTEXT || ordinal != 0).then_some(context))
    }

    unsafe fn make_current(&self, device: Handle) -> Status {
        // SAFETY: the handle is a live context, or the null one, which leaves the thread without any.
        unsafe { self.own.set_context(device) }
    }

    unsafe fn compiler_log(&self, image: *const c_void, code: c_int) -> Option<String> {
        if code != INVALID_PTX {
            return None;
        }
        let mut module = 0;
        let mut log = [0_u8; 1024];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        // SAFETY: the call is told how much room the log has, and a module that it does load is unloaded.
        unsafe {
            let status = self.own.load_with_options(
                &mut module,
                image,
                2,
                ERROR_LOG.as_ptr(),
                values.as_mut_ptr(),
            );
            if status.code == 0 {
                let _ = self.common.unload_module(module);
            }
        }
        let on_one_line = log.map(|byte| if byte == b'\n' { b' ' } else { byte });
        Some(text_of(&on_one_line)).filter(|text| !text.is_empty())
    }

    unsafe fn allow_shared_memory(&self, function: Handle, bytes: usize) -> Result<()> {
        // SAFETY: the function is loaded.
        self.check(unsafe {
            self.own
                .set_function_attribute(function, MAX_ADDED_SHARED_BYTES, bytes as c_int)
        })
    }

    /// All of an NVIDIA GPU's memory is so, for accesses of the system's scope.
    fn allocate_fine_grained(&self, address: &mut Address, bytes: usize) -> Status {
        // SAFETY: the call writes one address.
        unsafe { self.common.allocate(address, bytes) }
    }

    unsafe fn enable_peer(&self, peer: Handle) -> Status {
        // SAFETY: an attached device's handle is a live context.
        unsafe { self.own.enable_peer(peer, 0) }
    }

    unsafe fn copy_between(
        &self,
        (to, to_context): (Address, Handle),
        (from, from_context): (Address, Handle),
        bytes: usize,
        stream: Handle,
    ) -> Status {
        // SAFETY: both handles are live contexts, each range is allocated in its own, and the stream is live.
        unsafe {
            self.own
                .copy_between(to, to_context, from, from_context, bytes, stream)
        }
    }

    unsafe fn detach(&self, ordinal: c_int, context: Handle) {
        // In every driver so far, a device's handle is its ordinal.
        let device = self.device(ordinal).unwrap_or(ordinal);
        let mut flags = 0;
        let mut is_active = 1;
        let mut current = NO_CONTEXT;
        // SAFETY: the release matches one retain, and nothing made since is used again. The other calls write numbers
        // to these variables. A failure has no remedy.
        unsafe {
            let _ = self.own.release_context(device);
            let _ = self.own.context_state(device, &mut flags, &mut is_active);
            let _ = self.own.context(&mut current);
            // That was the last share, so the next library would find a dead context.
            if is_active == 0 && current == context {
                let _ = self.own.set_context(NO_CONTEXT);
            }
        }
    }

    fn raw(&self, ordinal: c_int, device: Handle) -> RawDevice {
        RawDevice::Cuda {
            ordinal,
            context: std::ptr::with_exposed_provenance_mut(device),
        }
    }
}
