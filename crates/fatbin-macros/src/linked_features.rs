//! Checks that GPU code from a build script has the features of the crates that the host links.
//!
//! A build script sees the features of its own package alone, and does not run again when
//! `cargo build -F dependency/feature`, or another member of the workspace, changes a dependency's.
//! The host does compile again, so the check is made here. Cargo notes each library's features only
//! in its fingerprint; where that cannot be read, the kernels' signatures are the remaining guard.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::rustc_arguments;

/// A library's metadata begins with the names and hashes of all the crates below it.
const METADATA_BYTES_SEARCHED: u64 = 128 * 1024;

pub fn check() -> Result<(), String> {
    // Such as `one/on=1 one/off=0`.
    let planned = env::var("FATBIN_BUNDLE_FEATURES").unwrap_or_default();
    if planned.is_empty() {
        return Ok(());
    }
    let Some(libraries) = Libraries::of_this_crate() else {
        return Ok(());
    };
    let parse = |word| {
        let (package, rest) = str::split_once(word, '/')?;
        let (feature, state) = rest.split_once('=')?;
        Some((package, feature, state == "1"))
    };
    for (package, feature, gpu_has_it) in planned.split(' ').filter_map(parse) {
        match (libraries.has(package, feature), gpu_has_it) {
            (Some(true), false) => {
                return Err(format!(
                    "the host has the feature `{package}/{feature}`, and the GPU code of its build script has not. \
                     A build script sees neither cargo's command line nor other members of the workspace: \
                     turn the feature on in the host's Cargo.toml, or build the host alone, with `--package`"
                ));
            }
            (Some(false), true) => {
                return Err(format!(
                    "the GPU code of the build script has the feature `{package}/{feature}`, and the host has not: \
                     turn it on in the host's Cargo.toml, not with `Builder::features`"
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

struct Libraries {
    /// One of those that this crate depends on.
    any: PathBuf,
    /// Text that holds the hash of each, and of those below them.
    hashes: String,
}

impl Libraries {
    fn of_this_crate() -> Option<Self> {
        let externs = rustc_arguments::values_of("--extern");
        let paths = externs
            .iter()
            .filter_map(|value| Some(Path::new(value.split_once('=')?.1)));
        let metadata_files = paths.map(|path| path.with_extension("rmeta"));
        let metadata_files: Vec<_> = metadata_files.filter(|path| path.exists()).collect();
        let mut bytes = Vec::new();
        for path in &metadata_files {
            bytes.extend(path.file_name()?.as_encoded_bytes());
            let file = fs::File::open(path).ok()?;
            file.take(METADATA_BYTES_SEARCHED)
                .read_to_end(&mut bytes)
                .ok()?;
        }
        Some(Self {
            any: metadata_files.into_iter().next()?,
            hashes: String::from_utf8_lossy(&bytes).into_owned(),
        })
    }

    fn has(&self, package: &str, feature: &str) -> Option<bool> {
        let is_the_librarys = |name: &str| name.starts_with("lib-") && name.ends_with(".json");
        let (_, file) =
            entries(&self.fingerprint_folder(package)?).find(|(name, _)| is_the_librarys(name))?;
        // It holds `"features":"[\"one\", \"two\"]"`.
        let fingerprint = fs::read_to_string(file).ok()?;
        let (_, rest) = fingerprint.split_once("\"features\":\"[")?;
        let (list, _) = rest.split_once(']')?;
        Some(list.contains(&format!("\\\"{feature}\\\"")))
    }

    fn fingerprint_folder(&self, package: &str) -> Option<PathBuf> {
        let is_linked = |hash: &str| hash.len() == 16 && self.hashes.contains(&format!("-{hash}"));
        // Cargo's present layout has `deps/` and `.fingerprint/PACKAGE-HASH/`.
        let prefix = format!("{package}-");
        let mut folders = entries(&self.any.ancestors().nth(2)?.join(".fingerprint"));
        if let Some((_, folder)) =
            folders.find(|(name, _)| name.strip_prefix(&prefix).is_some_and(is_linked))
        {
            return Some(folder);
        }
        // Its next has `out/` and `fingerprint/` in `PACKAGE/HASH/`.
        let mut folders = entries(&self.any.ancestors().nth(4)?.join(package));
        let (_, folder) = folders.find(|(hash, _)| is_linked(hash))?;
        Some(folder.join("fingerprint"))
    }
}

/// The name and the path of each.
fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| {
        (
            entry.file_name().to_string_lossy().into_owned(),
            entry.path(),
        )
    })
}
