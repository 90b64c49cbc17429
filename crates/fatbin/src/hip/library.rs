use std::sync::LazyLock;

use super::driver::Hip;
use crate::driver::Installation;

pub fn installation() -> &'static Installation {
    static INSTALLATION: LazyLock<Installation> = LazyLock::new(find);
    &INSTALLATION
}

#[cfg(not(feature = "link-hip"))]
fn find() -> Installation {
    crate::driver::Search {
        variable: "FATBIN_HIP_LIBRARY",
        paths,
        bind: Hip::bind,
    }
    .run()
}

/// A ROCm that the user points at, then the loader's own search, then the usual folders, newest first.
#[cfg(not(feature = "link-hip"))]
fn paths() -> Vec<std::path::PathBuf> {
    use std::path::PathBuf;

    use crate::system;

    // The bare name is a development link, which most users lack.
    const NAMES: [&str; 4] = [
        "libamdhip64.so.7",
        "libamdhip64.so.6",
        "libamdhip64.so.5",
        "libamdhip64.so",
    ];

    // A relative root would load code from the working directory.
    let named = ["ROCM_PATH", "HIP_PATH"]
        .into_iter()
        .filter_map(std::env::var_os)
        .map(PathBuf::from);
    let named = named
        .filter(|root| root.is_absolute())
        .flat_map(|root| [root.join("lib"), root.join("lib64")]);

    let mut versioned = system::entries("/opt", "rocm-");
    versioned.sort_by_key(|root| {
        std::cmp::Reverse(
            root.split(['-', '.'])
                .filter_map(|part| part.parse().ok())
                .collect::<Vec<u32>>(),
        )
    });
    let usual = std::iter::once("/opt/rocm".to_owned())
        .chain(versioned)
        .map(|root| system::path(&root).join("lib"));

    let folders = named.chain([PathBuf::new()]).chain(usual);
    folders
        .flat_map(|folder| NAMES.map(|name| folder.join(name)))
        .collect()
}

#[cfg(feature = "link-hip")]
fn find() -> Installation {
    use super::driver::HipApi;
    use crate::driver::{Api, Attempt};

    // hip-runtime-sys asks for this from its build script, which a project may have overridden.
    #[link(name = "amdhip64")]
    unsafe extern "C" {}

    let lookup = |name: &str| match name {
        "hipGetErrorName" => Some(hip_runtime_sys::hipGetErrorName as *const std::ffi::c_void),
        "hipGetDeviceProperties" => {
            Some(hip_runtime_sys::hipGetDeviceProperties as *const std::ffi::c_void)
        }
        _ => Api::linked(name).or(HipApi::linked(name)),
    };
    let started = Hip::bind(&lookup).and_then(Installation::start);
    let attempts = vec![Attempt {
        library: "libamdhip64 (linked)".into(),
        error: started.as_ref().err().cloned(),
    }];
    Installation {
        attempts,
        ..started.unwrap_or_default()
    }
}
