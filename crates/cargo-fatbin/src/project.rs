//! The user's two crates, as cargo sees them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};

use crate::cargo::Cargo;
use crate::config::Config;
use crate::files::Lock;
use crate::jobs::Jobs;
use crate::options::Options;
use crate::toolchain::Toolchain;

/// While one exists, no other build of the workspace runs.
pub struct Project {
    pub options: Options,
    pub toolchain: Toolchain,
    pub cargo: Cargo,
    pub jobs: Jobs,
    pub kernels: Package,
    pub host: Package,
    /// The flags that select the host's features.
    pub host_features: Vec<String>,
    /// What those turn on in the kernel crate. The GPUs must run the same code as the CPU.
    pub kernel_features: String,
    /// Flags that keep this machine's paths out of what is built.
    pub remaps: Vec<String>,
    pub workspace: PathBuf,
    /// The manifests and the lock file.
    pub manifests: Vec<PathBuf>,
    /// `fatbin` in cargo's target folder.
    pub work: PathBuf,
    _lock: Lock,
}

impl Project {
    pub fn open(options: &Options) -> Result<(Config, Self)> {
        let unchecked = options.selection.read()?;
        let toolchain = Toolchain::detect(&unchecked.paths.root)?;
        let config = unchecked.check(Some(&toolchain))?;
        let cargo = Cargo::new(&config.paths.root, options, &toolchain);

        let manifest = manifest_in(&config.paths.kernels, "kernels")?;
        let metadata = cargo.read(
            cargo
                .command("metadata")
                .args(["--format-version=1", "--no-deps", "--manifest-path"])
                .arg(&manifest),
        )?;
        let metadata = MetadataCommand::parse(metadata)?;
        let kernels = member(&metadata, &manifest)?;
        let host = member(&metadata, &manifest_in(&config.paths.host, "host")?)?;
        let work = metadata.target_directory.as_std_path().join("fatbin");
        let lock = Lock::folder(&work)?;

        let host_features = feature_flags(options, &host, &kernels);
        let mut tree = cargo.command("tree");
        tree.args([
            "--edges=normal",
            "--prefix=none",
            "--color=never",
            "--format={p}|{f}",
            "--manifest-path",
        ]);
        let tree = cargo.read(
            tree.arg(&host.manifest_path)
                .args(["--package", &host.id.repr])
                .args(&host_features),
        )?;
        let dependencies: BTreeSet<_> = tree.lines().filter_map(Dependency::parse).collect();
        let kernel_folder = kernels
            .manifest_path
            .parent()
            .map(|folder| folder.as_std_path());
        let used = dependencies
            .iter()
            .find(|dependency| dependency.folder == kernel_folder);
        let used = used.with_context(|| {
            format!(
                "the host `{}` must depend on the kernel crate `{}`: add it to {}",
                host.name, kernels.name, host.manifest_path
            )
        })?;

        let workspace = metadata.workspace_root.as_std_path();
        let by_path = dependencies
            .iter()
            .filter_map(|dependency| Some((dependency.folder?, dependency.name)));
        let manifests = by_path.clone().map(|(folder, _)| folder.join("Cargo.toml"));
        let project = Self {
            options: options.clone(),
            kernel_features: used.features.into(),
            workspace: workspace.to_owned(),
            remaps: crate::remap::flags(workspace, &work, by_path, &toolchain)?,
            manifests: manifests
                .chain(["Cargo.toml", "Cargo.lock"].map(|name| workspace.join(name)))
                .collect(),
            jobs: Jobs::new(options.jobs)?,
            toolchain,
            cargo,
            kernels,
            host,
            host_features,
            work,
            _lock: lock,
        };
        let _ = std::fs::remove_dir_all(project.scratch());
        Ok((config, project))
    }

    /// For files that no later build needs. What a killed build left here is removed by the next.
    pub fn scratch(&self) -> PathBuf {
        self.work.join("scratch")
    }
}

fn manifest_in(folder: &Path, key: &str) -> Result<PathBuf> {
    let manifest = folder.join("Cargo.toml");
    ensure!(
        manifest.is_file(),
        "there is no crate in {}: set `{key}` in targets.toml to its folder",
        folder.display()
    );
    Ok(manifest.canonicalize()?)
}

fn member(metadata: &Metadata, manifest: &Path) -> Result<Package> {
    let is_it = |package: &&Package| {
        package
            .manifest_path
            .canonicalize()
            .is_ok_and(|path| path == manifest)
    };
    let remedy = "the kernel crate and the host must be members of one workspace";
    metadata
        .packages
        .iter()
        .find(is_it)
        .cloned()
        .with_context(|| {
            format!(
                "{} is no package of {}: {remedy}",
                manifest.display(),
                metadata.workspace_root
            )
        })
}

/// A feature that only the kernel crate has is turned on through the host.
fn feature_flags(options: &Options, host: &Package, kernels: &Package) -> Vec<String> {
    let as_dependency = host
        .dependencies
        .iter()
        .find(|dependency| dependency.name == *kernels.name);
    let dependency = as_dependency
        .and_then(|dependency| dependency.rename.as_deref())
        .unwrap_or(&kernels.name);
    let names = options
        .features
        .iter()
        .flat_map(|list| list.split([',', ' ']))
        .filter(|name| !name.is_empty());
    let features = names.map(|name| {
        let is_the_kernels =
            !host.features.contains_key(name) && kernels.features.contains_key(name);
        if is_the_kernels {
            format!("--features={dependency}/{name}")
        } else {
            format!("--features={name}")
        }
    });
    let switches = [
        (options.all_features, "--all-features"),
        (options.no_default_features, "--no-default-features"),
    ];
    features
        .chain(
            switches
                .into_iter()
                .filter(|(is_on, _)| *is_on)
                .map(|(_, flag)| flag.into()),
        )
        .collect()
}

/// A line of `cargo tree`, such as `name v1.0.0 (/its/folder)|one,two`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Dependency<'a> {
    /// Of a path dependency.
    folder: Option<&'a Path>,
    name: &'a str,
    features: &'a str,
}

impl<'a> Dependency<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (package, features) = line.trim_end_matches(" (*)").rsplit_once('|')?;
        let folder = package
            .find(" (/")
            .and_then(|start| package[start + 2..].strip_suffix(')'))
            .map(Path::new);
        Some(Self {
            folder,
            name: package.split(' ').next()?,
            features,
        })
    }
}
