//! The user's two crates, as cargo sees them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};

use crate::cargo::Cargo;
use crate::config::{Config, Unchecked};
use crate::files::Lock;
use crate::host_target::HostTarget;
use crate::inputs::Inputs;
use crate::jobs::Jobs;
use crate::options::Options;
use crate::settings::Settings;
use crate::toolchain::Toolchain;
use crate::tree::{self, Dependency, Scope};

/// While one exists, no other build of the workspace runs.
pub struct Project {
    pub options: Options,
    pub toolchain: Toolchain,
    pub settings: Settings,
    pub cargo: Cargo,
    pub jobs: Jobs,
    /// Without kernels of its own, this is the host.
    pub kernels: Package,
    pub has_own_kernels: bool,
    pub host: Package,
    /// The flags that select the host's features.
    pub host_features: Vec<String>,
    /// What those turn on in the kernel crate. The GPUs must run the same code as the CPU.
    pub kernel_features: BTreeSet<String>,
    /// The packages that are linked into the host, itself included.
    pub dependencies: BTreeSet<Dependency>,
    /// Flags that keep this machine's paths out of what is built.
    pub remaps: Vec<String>,
    pub workspace: PathBuf,
    /// The manifests and the lock file.
    pub manifests: Inputs,
    /// `fatbin` in cargo's target folder.
    pub work: PathBuf,
    _lock: Lock,
}

impl Project {
    pub fn open(options: &Options) -> Result<(Config, Self)> {
        Self::open_at(options.selection.read()?, options)
    }

    pub fn open_at(unchecked: Unchecked, options: &Options) -> Result<(Config, Self)> {
        let settings = Settings::load(&unchecked.paths.root);
        let jobs = Jobs::new(options.jobs, &settings)?;
        let toolchain = Toolchain::detect(&unchecked.paths.root)?;
        ensure_one_core(&settings, &toolchain)?;
        if let Some(host_target) = &options.host_target {
            toolchain.ensure_target_is_known(&host_target.triple)?;
        }
        let config = unchecked.check(Some(&toolchain))?;
        let cargo = Cargo::new(&config.paths.root, options, &settings, &toolchain);

        // A program with no kernel crate may still have those of its libraries.
        let of_kernels = manifest_in(&config.paths.kernels, "kernels");
        let of_host = manifest_in(&config.paths.host, "host");
        let manifest = match (&of_kernels, &of_host) {
            (Ok(manifest), _) => manifest.clone(),
            (Err(_), Ok(manifest)) if !config.paths.has_named_kernels => manifest.clone(),
            _ => return Err(of_kernels.unwrap_err()),
        };
        let metadata = read_workspace(&cargo, &manifest)?;
        let kernels = member(&metadata, &manifest)?;
        let host = member(&metadata, &of_host?)?;
        let usual_work = metadata.target_directory.as_std_path().join("fatbin");
        let work = config.paths.work.clone().unwrap_or(usual_work);
        let lock = Lock::folder(&work)?;

        let mut project = Self {
            options: options.clone(),
            workspace: metadata.workspace_root.into(),
            host_features: feature_flags(options, &host, &kernels),
            has_own_kernels: of_kernels.is_ok(),
            kernel_features: BTreeSet::new(),
            dependencies: BTreeSet::new(),
            remaps: Vec::new(),
            manifests: Inputs::default(),
            jobs,
            settings,
            toolchain,
            cargo,
            kernels,
            host,
            work,
            _lock: lock,
        };
        project.read_dependencies()?;
        if let Err(no_kernel_crate) = of_kernels {
            let flags = project.tree_flags();
            let may_link_kernels =
                tree::has_build_script_of_ours(&project.cargo, &project.host, &flags)?;
            if !may_link_kernels {
                return Err(no_kernel_crate);
            }
        }
        let _ = std::fs::remove_dir_all(project.scratch());
        Ok((config, project))
    }

    /// Goes on with another kind of machine, on which the host may have other dependencies and features.
    pub fn switch_to(&mut self, host_target: &Option<HostTarget>) -> Result<()> {
        if self.options.host_target == *host_target {
            return Ok(());
        }
        self.options.host_target = host_target.clone();
        self.read_dependencies()
    }

    /// What makes `cargo tree` see the host as it is built.
    pub fn tree_flags(&self) -> Vec<String> {
        let target = self.options.host_target.as_ref();
        let mut flags = self.host_features.clone();
        flags.extend(target.map(|target| format!("--target={}", target.triple)));
        flags
    }

    fn read_dependencies(&mut self) -> Result<()> {
        let host = &self.host;
        let kernels = &self.kernels;
        let scope = match self.options.is_for_tests {
            true => Scope::Tests,
            false => Scope::Program,
        };
        self.dependencies = tree::list(&self.cargo, host, &self.tree_flags(), scope)?;
        let kernel_folder = kernels.manifest_path.parent().map(AsRef::<Path>::as_ref);
        let mut dependencies = self.dependencies.iter();
        let used = dependencies.find(|dependency| dependency.folder.as_deref() == kernel_folder);
        let used = used.with_context(|| {
            format!(
                "the host `{}` must depend on the kernel crate `{}`: add it to {}",
                host.name, kernels.name, host.manifest_path
            )
        })?;
        self.kernel_features = used.features.clone();

        let workspace = self.workspace.as_path();
        let by_path = self
            .dependencies
            .iter()
            .filter_map(Dependency::folder_and_name);
        self.manifests.add_file(workspace.join("Cargo.lock"));
        for folder in by_path.map(|(folder, _)| folder).chain([workspace]) {
            self.manifests.add_file(folder.join("Cargo.toml"));
        }
        self.remaps = self.list_remaps()?;
        Ok(())
    }

    /// Cargo builds everything anew when a flag changes, so the programs of one workspace should get the same.
    fn list_remaps(&self) -> Result<Vec<String>> {
        let mut packages = self.dependencies.clone();
        // Within the root, one flag covers all members.
        if !self.host.manifest_path.starts_with(&self.workspace) {
            packages.extend(tree::list_workspace(&self.cargo, &self.host)?);
        }
        let by_path: BTreeSet<_> = packages
            .iter()
            .filter_map(Dependency::folder_and_name)
            .collect();
        crate::remap::flags(
            &self.workspace,
            &self.work,
            by_path.into_iter(),
            &self.settings,
            &self.toolchain,
        )
    }

    /// For files that no later build needs. What a killed build left here is removed by the next.
    pub fn scratch(&self) -> PathBuf {
        self.work.join("scratch")
    }
}

/// The GPUs have a `core` of ours, and a second one from cargo would collide with it.
fn ensure_one_core(settings: &Settings, toolchain: &Toolchain) -> Result<()> {
    let obeys_unstable_settings = toolchain.rustc.contains("nightly");
    ensure!(
        !obeys_unstable_settings || !settings.builds_std(),
        "`[unstable] build-std` in cargo's configuration would apply to the GPU code too: \
         set CARGO_UNSTABLE_BUILD_STD in its place, which reaches only the host"
    );
    Ok(())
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

fn read_workspace(cargo: &Cargo, manifest: &Path) -> Result<Metadata> {
    let mut command = cargo.command("metadata");
    command.args(["--format-version=1", "--no-deps", "--manifest-path"]);
    command.arg(manifest);
    let json = cargo.read(&mut command)?;
    Ok(MetadataCommand::parse(json)?)
}

fn member(metadata: &Metadata, manifest: &Path) -> Result<Package> {
    let is_it = |package: &&Package| {
        package
            .manifest_path
            .canonicalize()
            .is_ok_and(|path| path == manifest)
    };
    let remedy = "the kernel crate and the host must be members of one workspace";
    let package = metadata.packages.iter().find(is_it);
    package.cloned().with_context(|| {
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
    let mut flags = Vec::new();
    for name in options.feature_names() {
        let is_the_kernels =
            !host.features.contains_key(name) && kernels.features.contains_key(name);
        if is_the_kernels {
            flags.push(format!("--features={dependency}/{name}"));
        } else {
            flags.push(format!("--features={name}"));
        }
    }
    if options.all_features {
        flags.push("--all-features".into());
    }
    if options.no_default_features {
        flags.push("--no-default-features".into());
    }
    flags
}
