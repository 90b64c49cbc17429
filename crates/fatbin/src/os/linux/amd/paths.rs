//! Where HIP may be.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use crate::os::linux::files;
use crate::os::variables::absolute_paths_in;

const STEM: &str = "libamdhip64";
/// The bare name is a development link, which most users lack.
const NAMES: [&str; 4] = [
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libamdhip64.so.5",
    "libamdhip64.so",
];

/// One that the process has loaded, then one that the user points at, then all others, the newest first.
pub fn paths() -> Vec<PathBuf> {
    let named_roots = absolute_paths_in(&["ROCM_PATH", "HIP_PATH"]);
    let named = named_roots
        .iter()
        .flat_map(|root| [root.join("lib"), root.join("lib64")]);

    let mut others: Vec<_> = other_folders().into_iter().flat_map(files_in).collect();
    others.retain(|path| path.exists());
    // Even where there is nothing, the report shows these: the loader's own search, and ROCm's usual place.
    for folder in [PathBuf::new(), files::path("/opt/rocm/lib")] {
        others.extend(files_in(folder));
    }
    others.sort_by_cached_key(|path| Reverse(version_of(path)));

    let mut paths = Vec::new();
    let preferred = loaded().into_iter().chain(named.flat_map(files_in));
    for path in preferred.chain(others) {
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    paths
}

fn files_in(folder: PathBuf) -> [PathBuf; 4] {
    NAMES.map(|name| folder.join(name))
}

/// A second HIP in one process would share nothing with the first. A wheel's copy may have a hash in its name.
fn loaded() -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    for line in maps.lines() {
        let Some(start) = line.find('/') else {
            continue;
        };
        let path = Path::new(&line[start..]);
        let name = path.file_name().unwrap_or_default();
        if name.to_string_lossy().starts_with(STEM) {
            return Some(path.to_owned());
        }
    }
    None
}

fn other_folders() -> Vec<PathBuf> {
    let mut folders = vec![
        format!("/usr/lib/{}-linux-gnu", env::consts::ARCH),
        "/usr/lib64".into(),
        // NixOS
        "/run/opengl-driver/lib".into(),
        "/run/current-system/sw/lib".into(),
    ];
    // AMD's packages, and its tarballs, which have a further level.
    let mut roots = files::entries("/opt", "rocm");
    roots.extend(files::entries("/opt/rocm", "core"));
    folders.extend(roots.iter().map(|root| format!("{root}/lib")));

    // AMD's wheels, and conda's packages.
    let mut prefixes = absolute_paths_in(&["VIRTUAL_ENV", "CONDA_PREFIX"]);
    prefixes.extend(env::home_dir().map(|home| home.join(".local")));
    prefixes.push("/usr/local".into());
    for prefix in prefixes {
        let lib = format!("{}/lib", prefix.display());
        for python in files::entries(&lib, "python3") {
            let places = ["site-packages", "dist-packages"];
            folders.extend(places.map(|place| format!("{python}/{place}/_rocm_sdk_core/lib")));
        }
        folders.push(lib);
    }

    let mut paths = absolute_paths_in(&["LD_LIBRARY_PATH"]);
    paths.extend(folders.iter().map(|folder| files::path(folder)));
    paths
}

/// From the name of the file that it links to, such as `libamdhip64.so.6.4.60403`, or else from its own.
fn version_of(path: &Path) -> Vec<u32> {
    let numbers_in = |path: &Path| {
        let (_, numbers) = path.file_name()?.to_str()?.split_once(".so.")?;
        let numbers = numbers.split('.').map_while(|number| number.parse().ok());
        Some(numbers.collect())
    };
    if path.is_absolute()
        && let Ok(real) = path.canonicalize()
        && let Some(version) = numbers_in(&real)
    {
        return version;
    }
    numbers_in(path).unwrap_or_default()
}
