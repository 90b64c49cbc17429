//! Loads OpenCL, and lists the devices of all its platforms. A platform is one vendor's driver.

use std::ffi::{CString, c_int};
use std::ptr;
use std::sync::{Arc, LazyLock};

use fatbin_format::Version;

use super::api::{self, Api, FindExtension, Handle, MemoryApi};
use super::device::{Device, Platform};
use super::errors::{DEVICE_NOT_FOUND, PLATFORM_NOT_FOUND, is_among};
use super::state::OpenClBackend;
use crate::backend::Backend;
use crate::discovery::{Gpu, Installation, Lookup, Opener};
use crate::search::Search;
use crate::{Result, os};

pub fn installation() -> &'static Installation {
    static INSTALLATION: LazyLock<Installation> = LazyLock::new(|| {
        let search = Search {
            variable: "FATBIN_OPENCL_LIBRARY",
            paths: os::intel::paths,
            start,
        };
        search.run()
    });
    &INSTALLATION
}

/// Those that can be used, by ordinal.
struct Devices(Vec<Device>);

impl Opener for Devices {
    fn open(
        &'static self,
        _: Option<Version>,
        ordinal: c_int,
        _: &Gpu,
    ) -> Result<Arc<dyn Backend>> {
        let device = &self.0[ordinal as usize];
        Ok(Arc::new(OpenClBackend::open(device, ordinal)?))
    }
}

fn start(lookup: Lookup) -> Result<Installation, String> {
    const FIND_EXTENSION: &str = "clGetExtensionFunctionAddressForPlatform";
    // The library is never unloaded either.
    let api: &Api = Box::leak(Box::new(Api::resolve(lookup)?));
    let address =
        lookup(FIND_EXTENSION).ok_or(format!("it lacks the function {FIND_EXTENSION}"))?;
    // SAFETY: the function of that name has this signature.
    let find_extension = unsafe { std::mem::transmute::<*const _, FindExtension>(address) };

    let mut installation = Installation::default();
    // SAFETY: the call writes as many handles as there is room for, and their count.
    let platforms = list(|room, platforms, count| unsafe { api.platforms(room, platforms, count) });
    let platforms = platforms.unwrap_or_else(|error| {
        installation.failure = Some(error);
        Vec::new()
    });
    let mut devices = Vec::new();
    for handle in platforms {
        // A platform that fails costs only its own devices.
        for found in devices_of(api, find_extension, handle) {
            match found {
                Ok(device) => devices.push(device),
                Err(why) => installation.passed_over.push(why),
            }
        }
    }
    devices.sort_by_key(|device| device.gpu.kind);
    installation.gpus = devices
        .iter()
        .map(|device| Ok(device.gpu.clone()))
        .collect();
    installation.driver = Some(Box::new(Devices(devices)));
    Ok(installation)
}

/// `call` takes the room for handles, their place, and a place for their count. To find none is no error.
fn list(call: impl Fn(u32, *mut Handle, *mut u32) -> Result<()>) -> Result<Vec<Handle>> {
    let mut count = 0;
    match call(0, ptr::null_mut(), &mut count) {
        Err(error) if is_among(&error, &[PLATFORM_NOT_FOUND, DEVICE_NOT_FOUND]) => count = 0,
        other => other?,
    }
    let mut handles = vec![0; count as usize];
    if count > 0 {
        call(count, handles.as_mut_ptr(), ptr::null_mut())?;
    }
    Ok(handles)
}

/// Each device, or a sentence that says what was passed over and why.
fn devices_of(
    api: &'static Api,
    find_extension: FindExtension,
    handle: Handle,
) -> Vec<Result<Device, String>> {
    // SAFETY: the loader has listed this platform, and `text` gives the call room for what it writes.
    let name = api::text(|room, to, len| unsafe {
        api.platform_info(handle, api::PLATFORM_NAME, room, to, len)
    });
    let name = name.unwrap_or("an unnamed platform".into());
    let types = api::DEVICE_TYPE_CPU | api::DEVICE_TYPE_GPU;
    // SAFETY: the call writes as many handles as there is room for, and their count.
    let listed =
        list(|room, devices, count| unsafe { api.devices(handle, types, room, devices, count) });
    let devices = match listed {
        Ok(devices) => devices,
        Err(error) => return vec![Err(format!("passed over {name}: {error}"))],
    };
    let open_platform = || {
        let memory = MemoryApi::resolve(&|function| {
            let function = CString::new(function).ok()?;
            // SAFETY: the loader has listed this platform, and the name ends with a NUL.
            let address = unsafe { find_extension(handle, function.as_ptr()) };
            (!address.is_null()).then_some(address)
        })?;
        Ok(Platform { handle, memory })
    };
    let describe = |device| {
        Device::describe(api, device, open_platform)
            .map_err(|why| format!("passed over a device of {name}, {why}"))
    };
    devices.into_iter().map(describe).collect()
}
