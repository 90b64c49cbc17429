//! The packages that the host is built from, and their features, as
//! [`cargo tree`](https://doc.rust-lang.org/cargo/commands/cargo-tree.html) lists them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::Package;

use crate::cargo::Cargo;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    /// Of a path dependency.
    pub folder: Option<PathBuf>,
    pub features: BTreeSet<String>,
    /// Whether it depends on `fatbin-device`, as a crate with a `#[kernel]` must.
    pub may_have_kernels: bool,
}

impl Dependency {
    /// Of a path dependency.
    pub fn folder_and_name(&self) -> Option<(&Path, &str)> {
        Some((self.folder.as_deref()?, &self.name))
    }
}

#[derive(Clone, Copy)]
pub enum Scope {
    /// What is linked into the program.
    Program,
    /// What is linked into its tests.
    Tests,
    /// What is linked into the program, and macros, build scripts and their dependencies. A package can be there twice.
    WholeBuild,
}

/// `host_flags` select the host's features and its target.
pub fn list(
    cargo: &Cargo,
    host: &Package,
    host_flags: &[String],
    scope: Scope,
) -> Result<BTreeSet<Dependency>> {
    let mut selection = vec!["--package", &host.id.repr];
    selection.extend(host_flags.iter().map(String::as_str));
    list_selected(cargo, host, &selection, scope)
}

/// What any member of the host's workspace is built from, with its default features.
pub fn list_workspace(cargo: &Cargo, host: &Package) -> Result<BTreeSet<Dependency>> {
    list_selected(cargo, host, &["--workspace"], Scope::Program)
}

fn list_selected(
    cargo: &Cargo,
    host: &Package,
    selection: &[&str],
    scope: Scope,
) -> Result<BTreeSet<Dependency>> {
    let edges = match scope {
        Scope::Program => "--edges=normal,no-proc-macro",
        Scope::Tests => "--edges=normal,dev,no-proc-macro",
        Scope::WholeBuild => "--edges=normal,build",
    };
    let mut command = cargo.command("tree");
    command
        .args([
            edges,
            "--prefix=depth",
            "--color=never",
            "--format= {p}|{f}",
        ])
        .args(["--manifest-path", host.manifest_path.as_str()])
        .args(selection);
    let text = cargo.read(&mut command)?;
    let lines: Vec<_> = text.lines().filter_map(parse).collect();
    // A package can have many lines, and its dependencies stand below only the first.
    let device_users = users_of("fatbin-device", &lines);
    let dependencies = lines.iter().map(|(_, dependency)| Dependency {
        may_have_kernels: device_users.contains(&dependency),
        ..dependency.clone()
    });
    Ok(dependencies.collect())
}

/// Whether a package of the build could call `Builder::build_script`.
pub fn has_build_script_of_ours(
    cargo: &Cargo,
    host: &Package,
    host_flags: &[String],
) -> Result<bool> {
    let packages = list(cargo, host, host_flags, Scope::WholeBuild)?;
    Ok(packages
        .iter()
        .any(|package| package.name == env!("CARGO_PKG_NAME")))
}

fn users_of<'a>(name: &str, lines: &'a [(usize, Dependency)]) -> Vec<&'a Dependency> {
    let mut users = Vec::new();
    let mut ancestors = Vec::new();
    for (depth, dependency) in lines {
        ancestors.truncate(*depth);
        if dependency.name == name {
            users.extend(ancestors.last());
        }
        ancestors.push(dependency);
    }
    users
}

/// From a line such as `2 name v1.0.0 (/its/folder)|one,two`, whose first word is its depth.
fn parse(line: &str) -> Option<(usize, Dependency)> {
    let (package, features) = line.trim_end_matches(" (*)").rsplit_once('|')?;
    let mut words = package.split(' ');
    let depth = words.next()?.parse().ok()?;
    let folder = package
        .find(" (/")
        .and_then(|start| package[start + 2..].strip_suffix(')'));
    let dependency = Dependency {
        name: words.next()?.into(),
        version: words.next()?.strip_prefix('v')?.into(),
        folder: folder.map(PathBuf::from),
        features: features.split_terminator(',').map(String::from).collect(),
        may_have_kernels: false,
    };
    Some((depth, dependency))
}
