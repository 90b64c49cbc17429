use std::sync::LazyLock;

use super::driver::Hip;
use crate::discovery::Installation;
use crate::driver::start;

pub fn installation() -> &'static Installation {
    static INSTALLATION: LazyLock<Installation> = LazyLock::new(find);
    &INSTALLATION
}

#[cfg(not(feature = "link-hip"))]
fn find() -> Installation {
    crate::search::Search {
        variable: "FATBIN_HIP_LIBRARY",
        paths: crate::os::amd::paths,
        start: |lookup| Hip::bind(lookup).and_then(start),
    }
    .run()
}

#[cfg(feature = "link-hip")]
fn find() -> Installation {
    use super::driver::HipApi;
    use crate::discovery::Attempt;
    use crate::driver::{Api, GraphApi, SharingApi};

    // hip-runtime-sys asks for this from its build script, which a project may have overridden.
    #[link(name = "amdhip64")]
    unsafe extern "C" {}

    let lookup = |name: &str| match name {
        "hipGetErrorName" => Some(hip_runtime_sys::hipGetErrorName as *const std::ffi::c_void),
        "hipGetDeviceProperties" => {
            Some(hip_runtime_sys::hipGetDeviceProperties as *const std::ffi::c_void)
        }
        _ => Api::linked(name)
            .or(HipApi::linked(name))
            .or(GraphApi::linked(name))
            .or(SharingApi::linked(name)),
    };
    let started = Hip::bind(&lookup).and_then(start);
    let attempts = vec![Attempt {
        library: "libamdhip64 (linked)".into(),
        error: started.as_ref().err().cloned(),
    }];
    Installation {
        attempts,
        ..started.unwrap_or_default()
    }
}
