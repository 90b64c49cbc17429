use std::path::PathBuf;
use std::sync::LazyLock;

use super::driver::Cuda;
use crate::driver::{Installation, Search};
use crate::system;

pub fn installation() -> &'static Installation {
    static INSTALLATION: LazyLock<Installation> = LazyLock::new(|| {
        Search {
            variable: "FATBIN_CUDA_LIBRARY",
            paths,
            bind: Cuda::bind,
        }
        .run()
    });
    &INSTALLATION
}

/// The loader's own search, then the system's folders, which a stub on `LD_LIBRARY_PATH` would hide, then
/// those of WSL, container run times and NixOS.
fn paths() -> Vec<PathBuf> {
    const NAME: &str = "libcuda.so.1";
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let folders = [
        &multiarch,
        "/usr/lib64",
        "/usr/lib/wsl/lib",
        "/usr/local/nvidia/lib64",
        "/run/opengl-driver/lib",
    ];
    std::iter::once(NAME.into())
        .chain(folders.map(|folder| system::path(folder).join(NAME)))
        .collect()
}
