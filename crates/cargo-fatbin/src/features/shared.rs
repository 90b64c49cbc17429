//! A package that both the host and the GPU code are built from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use cargo_metadata::{Artifact, DependencyKind};
use serde::Deserialize;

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

/// What each feature of a package turns on.
#[derive(Default, Deserialize)]
pub struct FeatureTable {
    #[serde(default)]
    features: BTreeMap<String, Vec<String>>,
}

impl<'a> Shared<'a> {
    /// `None` if `dependency` is another package than `artifact`'s.
    pub fn new(build: &'a Build, artifact: &'a Artifact, on_host: &'a Dependency) -> Option<Self> {
        let is_the_same = match &on_host.folder {
            Some(folder) => artifact.manifest_path == folder.join("Cargo.toml"),
            None => {
                // The ID of a package from git leaves out a name that its address ends in.
                let (id, name, version) =
                    (&artifact.package_id.repr, &on_host.name, &on_host.version);
                let address = id.split(['?', '#']).next()?;
                id.ends_with(&format!("#{name}@{version}"))
                    || id.ends_with(&format!("#{version}"))
                        && address.ends_with(&format!("/{name}"))
            }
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

impl FeatureTable {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.features.keys()
    }

    /// `feature`, and all that it turns on in the package: features, `dep:name` and `name/feature`.
    pub fn implied_by<'a>(&'a self, feature: &'a str) -> BTreeSet<&'a str> {
        let mut implied = BTreeSet::new();
        let mut pending = vec![feature];
        while let Some(entry) = pending.pop() {
            if implied.insert(entry) {
                pending.extend(
                    self.features
                        .get(entry)
                        .into_iter()
                        .flatten()
                        .map(String::as_str),
                );
            }
        }
        implied
    }

    pub fn needs_std(&self, feature: &str) -> bool {
        self.implied_by(feature).into_iter().any(is_like_std)
    }

    pub fn adds_a_dependency(&self, feature: &str) -> bool {
        // What is not in the table is `dep:name`, or the feature that an optional dependency is.
        let is_a_dependency =
            |entry: &str| !entry.contains('/') && !self.features.contains_key(entry);
        self.implied_by(feature).into_iter().any(is_a_dependency)
    }
}

/// Whether a name says, as `std`, `use-std` and `extern_crate_alloc` do, that it is for hosts.
pub fn is_like_std(feature: &str) -> bool {
    let name = feature.rsplit('/').next().unwrap_or(feature);
    let has = |word| name.split(['-', '_']).any(|part| part == word);
    (has("std") || has("alloc")) && !has("no")
}
