//! The packages that the host is built from, and their features, as `cargo tree` lists them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use cargo_metadata::Package;

use crate::cargo::Cargo;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    /// Of a path dependency.
    pub folder: Option<PathBuf>,
    pub features: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub enum Scope {
    /// What is linked into the program.
    Program,
    /// That, and macros, build scripts and their dependencies. A package can be there twice.
    WholeBuild,
}

/// `feature_flags` select the host's features.
pub fn list(
    cargo: &Cargo,
    host: &Package,
    feature_flags: &[String],
    scope: Scope,
) -> Result<BTreeSet<Dependency>> {
    let edges = match scope {
        Scope::Program => "--edges=normal,no-proc-macro",
        Scope::WholeBuild => "--edges=normal,build",
    };
    let mut command = cargo.command("tree");
    command
        .args([edges, "--prefix=none", "--color=never", "--format={p}|{f}"])
        .args(["--manifest-path", host.manifest_path.as_str()])
        .args(["--package", &host.id.repr])
        .args(feature_flags);
    let text = cargo.read(&mut command)?;
    Ok(text.lines().filter_map(parse).collect())
}

/// From a line such as `name v1.0.0 (/its/folder)|one,two`.
fn parse(line: &str) -> Option<Dependency> {
    let (package, features) = line.trim_end_matches(" (*)").rsplit_once('|')?;
    let mut words = package.split(' ');
    let folder = package
        .find(" (/")
        .and_then(|start| package[start + 2..].strip_suffix(')'));
    Some(Dependency {
        name: words.next()?.into(),
        version: words.next()?.strip_prefix('v')?.into(),
        folder: folder.map(PathBuf::from),
        features: features.split_terminator(',').map(String::from).collect(),
    })
}
