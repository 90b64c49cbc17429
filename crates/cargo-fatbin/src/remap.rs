//! Keeps this machine's paths out of what is built.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::settings::Settings;
use crate::toolchain::Toolchain;

/// rustc's flags for a workspace, fatbin's own folder in it, and the folder and name of each path dependency.
pub fn flags<'a>(
    workspace: &Path,
    work: &Path,
    crates: impl Iterator<Item = (&'a Path, &'a str)>,
    settings: &Settings,
    toolchain: &Toolchain,
) -> Result<Vec<String>> {
    let cargo_home = home::cargo_home()?;
    // Of the prefixes that match a path, rustc takes the last.
    let mut prefixes = vec![(workspace.to_owned(), ""), (cargo_home.clone(), "/cargo")];
    // The folder of a registry is named after its address, which a mirror changes.
    let registries = std::fs::read_dir(cargo_home.join("registry/src"));
    let registries = registries.into_iter().flatten().flatten();
    let in_order: BTreeSet<_> = registries.map(|registry| registry.path()).collect();
    for registry in in_order {
        prefixes.push((registry, "/registry"));
    }
    for source in settings.keys_of("source") {
        // Cargo takes the path of vendored sources as it is written, with any `..` in it.
        let vendored = settings.path(&["source", source, "directory"]);
        prefixes.extend(vendored.map(|folder| (folder, "/registry")));
    }
    let outside = crates.filter(|(folder, _)| !folder.starts_with(workspace));
    prefixes.extend(outside.map(|(folder, name)| (folder.to_owned(), name)));
    prefixes.push((work.to_owned(), "target"));
    let flags = prefixes
        .iter()
        .map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()));
    Ok(flags.chain([toolchain.remap_rust_src()]).collect())
}
