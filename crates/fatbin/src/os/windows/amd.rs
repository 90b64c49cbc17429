//! HIP as AMD's graphics driver, its SDK and its wheels install it.

use std::path::PathBuf;

use libloading::os::windows::Library as Dll;

use crate::discovery::Installation;
use crate::os::rocm::{self, Hardware, overrides};
use crate::os::variables::{absolute_paths_in, filter_hint};

/// The newest first. An upgrade of the driver leaves the older ones in System32.
const NAMES: [&str; 3] = ["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"];

/// One that the process has loaded, then all others, the newest first.
///
/// The SDK's installer sets `HIP_PATH`, so that is no choice of the user's, and only decides within one release.
pub fn paths() -> Vec<PathBuf> {
    let sdks = absolute_paths_in(&["HIP_PATH", "ROCM_PATH"]);
    let mut folders: Vec<_> = sdks.iter().map(|sdk| sdk.join("bin")).collect();
    for environment in absolute_paths_in(&["VIRTUAL_ENV", "CONDA_PREFIX"]) {
        folders.push(environment.join(r"Lib\site-packages\_rocm_sdk_core\bin"));
    }

    // A second HIP in one process would share nothing with the first.
    let is_loaded = |name: &&str| Dll::open_already_loaded(name).is_ok();
    let loaded = NAMES.into_iter().find(is_loaded);
    let mut paths = Vec::from_iter(loaded.map(PathBuf::from));
    for name in NAMES.into_iter().filter(|&name| Some(name) != loaded) {
        paths.extend(folders.iter().map(|folder| folder.join(name)));
        paths.push(name.into());
    }
    paths
}

/// Why HIP shows no GPU.
pub fn hints(installation: &Installation) -> Vec<String> {
    // Most machines without the driver have no AMD GPU, and need no advice.
    if installation.driver.is_none() {
        return Vec::new();
    }
    let mut hints = Vec::from_iter(filter_hint(&[rocm::filter()]));
    if hints.is_empty() && installation.gpus.is_empty() {
        hints.push("if this machine has a Radeon, update AMD's graphics driver, which brings HIP; on Windows that supports fewer GPUs than on Linux".into());
    }
    for (name, _) in overrides() {
        hints.push(format!("{name} has no effect on Windows"));
    }
    hints
}

/// Nothing makes a GPU pose as another here, so HIP's word is all that we need.
pub fn hardware() -> Vec<Hardware> {
    Vec::new()
}
