//! Checks that GPU code from a build script is of the crates that the host links, with their features.
//!
//! A build script sees the features of its own package alone, and does not run again when
//! `cargo build -F dependency/feature`, or another member of the workspace, changes a dependency's.
//! The host does compile again, so the check is made here. Cargo notes each library's features only
//! in its fingerprint; where that cannot be read, the kernels' signatures are the remaining guard.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::libraries::Libraries;

pub fn check() -> Result<(), String> {
    let Ok(sources) = env::var("FATBIN_BUNDLE_SOURCES") else {
        return Ok(());
    };
    let Some(libraries) = Libraries::of_this_crate() else {
        return Ok(());
    };
    let planned = fs::read_to_string(sources).unwrap_or_default();
    check_sources(&libraries, &planned)?;
    check_features(&libraries)
}

/// Each line of `planned` is a package, a space, and the file that the GPU's build took for the root of its library.
fn check_sources(libraries: &Libraries, planned: &str) -> Result<(), String> {
    for (package, for_gpu) in planned.lines().filter_map(|line| line.split_once(' ')) {
        let for_host = libraries.roots_of(package);
        // A member of a workspace is named from its root, which we do not know.
        let is_the_same = |root: &PathBuf| {
            Path::new(for_gpu).ends_with(root)
                || root
                    .canonicalize()
                    .is_ok_and(|root| root == Path::new(for_gpu))
        };
        let is_linked = for_host.iter().any(is_the_same);
        if !is_linked && let Some(other) = for_host.first() {
            return Err(format!(
                "the host has `{package}` from {}, and the GPU code of its build script has it from {for_gpu}. \
                 A build script does not see cargo's command line: put any `patch` into the application's \
                 Cargo.toml, and set FATBIN_APPLICATION to the folder of its Cargo.lock",
                other.display()
            ));
        }
    }
    Ok(())
}

fn check_features(libraries: &Libraries) -> Result<(), String> {
    // Such as `one/on=1 one/off=0`.
    let planned = env::var("FATBIN_BUNDLE_FEATURES").unwrap_or_default();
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
