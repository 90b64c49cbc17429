//! A workspace of ours that stands in for an application, to build a library's kernels in.
//!
//! The library's own workspace would have other versions and no patches, and may be read-only. This one has the
//! application's lock file and patches, and cargo runs in the application's folder, so its configuration applies.
//! Like any project it has a host, which links the library with its features, and a kernel crate.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value, toml};

use crate::config::Paths;
use crate::device::cache_folder;
use crate::files::{self, Lock, sha256};

const LINK_TO_APPLICATION: &str = "application";

/// While it exists, no other library of the application is built.
pub struct Surrogate {
    application: PathBuf,
    root: PathBuf,
    host: PathBuf,
    kernels: PathBuf,
    _lock: Lock,
}

impl Surrogate {
    /// `library` has the folders of its own `targets.toml`, and `features` are those of its host.
    pub fn write(application: &Path, library: &Paths, features: &[String]) -> Result<Self> {
        // An application's libraries and profiles share what cargo has built.
        let name = &sha256(application.as_os_str().as_encoded_bytes())[..16];
        let root = cache_folder()?.join("libraries").join(name);
        let _lock = Lock::folder(&root)?;
        let _ = std::os::unix::fs::symlink(application, root.join(LINK_TO_APPLICATION));
        remove_orphans_beside(&root);

        let package = package_in(&library.host)?;
        let host_name = format!("{package}-fatbin-host");
        let kernels_name = format!("{package}-fatbin-kernels");
        let host = root.join(&host_name);
        let kernels = root.join(&kernels_name);

        let on_library = dependency_on(&library.host, features)?;
        let on_kernels = toml! { package = (kernels_name.as_str()) path = (text_of(&kernels)?) };
        write_crate(
            &host,
            &host_name,
            [("library", on_library), ("kernels", on_kernels)],
        )?;
        let on_its_kernels = dependency_on(&library.kernels, &[])?;
        write_crate(&kernels, &kernels_name, [("kernels", on_its_kernels)])?;

        let mut manifest = replacements_of(application)?;
        let members = vec![host_name, kernels_name];
        manifest.extend(toml! { workspace = { members = members, resolver = "3" } });
        write_if_changed(&root.join("Cargo.toml"), &manifest.to_string())?;
        let lock = fs::read(application.join("Cargo.lock")).unwrap_or_default();
        files::replace(&root.join("Cargo.lock"), &lock)?;
        Ok(Self {
            application: application.to_owned(),
            root,
            host,
            kernels,
            _lock,
        })
    }

    pub fn paths(&self) -> Paths {
        Paths {
            file: None,
            root: self.application.clone(),
            kernels: self.kernels.clone(),
            host: self.host.clone(),
            has_named_kernels: true,
            work: Some(self.root.join("target")),
        }
    }
}

/// Removes the surrogates of applications that are gone. Each takes hundreds of megabytes, and no `cargo clean`
/// reaches it.
fn remove_orphans_beside(root: &Path) {
    let others = root.parent().and_then(|folder| fs::read_dir(folder).ok());
    for other in others.into_iter().flatten().flatten() {
        let link = other.path().join(LINK_TO_APPLICATION);
        if link.is_symlink() && link.try_exists().is_ok_and(|exists| !exists) {
            let _ = fs::remove_dir_all(other.path());
        }
    }
}

fn write_crate<const N: usize>(
    folder: &Path,
    name: &str,
    dependencies: [(&str, Table); N],
) -> Result<()> {
    let mut source = String::from("#![no_std]\n");
    let mut table = Table::new();
    for (alias, dependency) in dependencies {
        source += &format!("use {alias} as _;\n");
        table.insert(alias.into(), dependency.into());
    }
    let mut manifest = toml! { package = { name = name, edition = "2024" } };
    manifest.insert("dependencies".into(), table.into());
    write_if_changed(&folder.join("Cargo.toml"), &manifest.to_string())?;
    write_if_changed(&folder.join("src/lib.rs"), &source)
}

/// Cargo goes by a file's time.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|present| present == text) {
        return Ok(());
    }
    files::replace(path, text.as_bytes())
}

fn dependency_on(folder: &Path, features: &[String]) -> Result<Table> {
    Ok(toml! {
        package = (package_in(folder)?)
        path = (text_of(folder)?)
        default-features = false
        features = (features.to_vec())
    })
}

/// The `patch` and `replace` tables of the workspace at `root`, with absolute paths.
fn replacements_of(root: &Path) -> Result<Table> {
    let mut manifest = manifest_in(root)?;
    manifest.retain(|key, _| key == "patch" || key == "replace");
    let mut pending: Vec<_> = manifest.iter_mut().collect();
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Table(table) => pending.extend(table.iter_mut()),
            Value::String(path) if key == "path" => *path = text_of(&root.join(&*path))?,
            _ => {}
        }
    }
    Ok(manifest)
}

pub fn package_in(folder: &Path) -> Result<String> {
    let manifest = manifest_in(folder)?;
    let name = manifest
        .get("package")
        .and_then(|package| package.get("name")?.as_str());
    let name = name.with_context(|| format!("{} holds no package", folder.display()))?;
    Ok(name.to_owned())
}

fn manifest_in(folder: &Path) -> Result<Table> {
    let path: PathBuf = folder.join("Cargo.toml");
    let read = || anyhow::Ok(fs::read_to_string(&path)?.parse()?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn text_of(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .with_context(|| format!("cargo needs a path in UTF-8, not {}", path.display()))?;
    Ok(text.to_owned())
}
