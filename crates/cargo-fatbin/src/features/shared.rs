//! A package that both the host and the GPU code are built from.

use std::fs;
use std::path::PathBuf;

use cargo_metadata::{Artifact, DependencyKind};

use super::table::FeatureTable;
use super::usage::{self, Usage};
use crate::freshness::Build;
use crate::inputs::Inputs;
use crate::project::Project;
use crate::tree::Dependency;
use crate::units;

pub struct Shared<'a> {
    /// As the GPU's build has it.
    pub artifact: &'a Artifact,
    pub on_host: &'a Dependency,
    build: &'a Build,
}

impl<'a> Shared<'a> {
    /// `None` if `on_host` is another package than `artifact`'s.
    pub fn new(build: &'a Build, artifact: &'a Artifact, on_host: &'a Dependency) -> Option<Self> {
        let is_the_same = match &on_host.folder {
            Some(folder) => artifact.manifest_path == folder.join("Cargo.toml"),
            None => is_id_of(&artifact.package_id.repr, on_host),
        };
        is_the_same.then_some(Self {
            artifact,
            on_host,
            build,
        })
    }

    pub fn is_local(&self) -> bool {
        units::is_local(&self.artifact.package_id)
    }

    pub fn table(&self) -> FeatureTable {
        let manifest = fs::read_to_string(&self.artifact.manifest_path).unwrap_or_default();
        toml::from_str(&manifest).unwrap_or_default()
    }

    /// What the kernel crate calls it, if it depends on it directly and always.
    pub fn name_in_kernel_crate(&self, project: &'a Project) -> Option<&'a str> {
        let version = self.on_host.version.parse().ok()?;
        let dependency = project.kernels.dependencies.iter().find(|dependency| {
            let is_always_there = dependency.target.is_none() && !dependency.optional;
            let fits = dependency.path.is_some() || dependency.req.matches(&version);
            dependency.name == self.on_host.name
                && dependency.kind == DependencyKind::Normal
                && is_always_there
                && fits
        })?;
        Some(dependency.rename.as_ref().unwrap_or(&dependency.name))
    }

    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        for unit in &self.build.units {
            if unit.package == self.artifact.package_id {
                inputs.add(unit.inputs.clone());
            }
        }
        inputs
    }

    /// The strongest use that a local package makes of `feature`, and a file that has it.
    pub fn usage_of(&self, feature: &str) -> Option<(Usage, PathBuf)> {
        let files = self.inputs().files.into_keys();
        let sources = files.filter(|file| file.extension() == Some("rs".as_ref()));
        let usage_in = |file: PathBuf| {
            let source = fs::read_to_string(&file).ok()?;
            Some((usage::of(feature, &source)?, file))
        };
        sources.filter_map(usage_in).max()
    }
}

/// `id` is a [package's ID](https://doc.rust-lang.org/cargo/reference/pkgid-spec.html).
fn is_id_of(id: &str, download: &Dependency) -> bool {
    let Dependency { name, version, .. } = download;
    if id.ends_with(&format!("#{name}@{version}")) {
        return true;
    }
    // The ID of a package from git leaves out a name that its address ends in.
    let address = id.split(['?', '#']).next().unwrap_or(id);
    id.ends_with(&format!("#{version}")) && address.ends_with(&format!("/{name}"))
}
