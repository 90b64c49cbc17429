//! Gives the GPU code's dependencies the features that they have in the host.
//!
//! Cargo unites the features that all of a program's crates ask of a dependency, and the GPU's build
//! has fewer crates. So after a build we see which features the host has beyond it, and build again
//! with those. Only what needs `std`, or does not compile for the GPU, is left to the host alone.
//! The outcome, a [`Choice`], is kept, so that later builds run cargo once. Its *grounds* are a hash of
//! all that it follows from, which tells when to search again.

mod agreement;
mod choice;
mod shared;
mod table;
mod usage;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use cargo_metadata::Artifact;
pub use choice::Choice;
use choice::Feature;
use serde::{Deserialize, Serialize};
use shared::Shared;
use usage::Usage;

use crate::files::{self, sha256};
use crate::freshness::Build;
use crate::inputs::Inputs;
use crate::output::{join, note};
use crate::project::Project;
use crate::tree::{self, Scope};
use crate::units;

/// Runs cargo with a choice, quietly if the flag says so. `None` if it does not compile.
pub type RunCargo<'a> = &'a dyn Fn(&Choice, bool) -> Result<Option<Build>>;

pub struct Search<'a> {
    pub project: &'a Project,
    pub triple: &'a str,
    pub run_cargo: RunCargo<'a>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    choice: Choice,
    grounds: String,
}

impl Search<'_> {
    /// The build with the host's features, and all that it has read. `None` if it does not compile.
    pub fn build(&self) -> Result<Option<(Build, Inputs)>> {
        let Some((build, choice)) = self.repeat_or_search()? else {
            return Ok(None);
        };
        self.ensure_tools_agree(&build)?;
        let mut inputs = build.inputs();
        for package in self.libraries(&build).filter(Shared::is_local) {
            agreement::ensure(&package, &choice)?;
            let decisive = agreement::decisive(&package);
            inputs
                .features
                .insert(package.on_host.name.clone(), decisive);
        }
        Ok(Some((build, inputs)))
    }

    fn repeat_or_search(&self) -> Result<Option<(Build, Choice)>> {
        let saved = fs::read(self.saved_path()).unwrap_or_default();
        let mut is_quiet = false;
        if let Ok(Saved { choice, grounds }) = serde_json::from_slice(&saved)
            && grounds.starts_with(&self.manifests_hash())
        {
            match (self.run_cargo)(&choice, false)? {
                Some(build) if grounds == self.grounds(&build, &choice) => {
                    return Ok(Some((build, choice)));
                }
                // The fault may lie in an added feature. If not, the user has seen it already.
                _ => is_quiet = true,
            }
        }
        let Some(plain) = (self.run_cargo)(&Choice::default(), is_quiet)? else {
            return Ok(None);
        };
        let (build, choice) = self.search(plain)?;
        if choice == Choice::default() {
            let _ = fs::remove_file(self.saved_path());
        } else {
            let grounds = self.grounds(&build, &choice);
            let saved = Saved {
                choice: choice.clone(),
                grounds,
            };
            files::replace(&self.saved_path(), &serde_json::to_vec(&saved)?)?;
        }
        Ok(Some((build, choice)))
    }

    /// Each round can bring in further packages, or make a feature compile that did not before.
    fn search(&self, mut build: Build) -> Result<(Build, Choice)> {
        let mut choice = Choice::default();
        loop {
            let candidates = self.candidates(&build, &choice);
            let all: BTreeSet<_> = candidates.iter().flatten().cloned().collect();
            if all.is_empty() {
                return Ok((build, choice));
            }
            let names: BTreeSet<_> = all
                .iter()
                .map(|feature| format!("`{}`", feature.name))
                .collect();
            note(format_args!(
                "trying the features that the host gives to dependencies on {}: {}",
                self.triple,
                join(names, ", ")
            ));

            let count_before = choice.added.len();
            let mut groups = vec![all.clone()];
            groups.extend(candidates.into_iter().filter(|group| *group != all));
            for group in groups {
                if group.is_subset(&choice.added) {
                    continue;
                }
                let mut trial = choice.clone();
                trial.added.extend(group);
                let outcome = (self.run_cargo)(&trial, true)?;
                if let Some(better) = outcome {
                    build = better;
                    choice = trial;
                }
            }
            if choice.added.len() == count_before {
                choice.rejected = all;
                // A failed trial may have overwritten files of the last good build.
                let last = (self.run_cargo)(&choice, true)?;
                return Ok((last.unwrap_or(build), choice));
            }
        }
    }

    /// Each feature that the host has, the GPU lacks and could get, with those that it implies.
    fn candidates(&self, build: &Build, choice: &Choice) -> BTreeSet<BTreeSet<Feature>> {
        let mut candidates = BTreeSet::new();
        for package in self.libraries(build) {
            let id = &package.artifact.package_id.repr;
            let mut lacking = package.on_host.features.clone();
            lacking
                .retain(|name| !package.artifact.features.contains(name) && !choice.adds(id, name));
            if lacking.is_empty() {
                continue;
            }
            let table = package.table();
            let dependency = package.name_in_kernel_crate(self.project);
            // Flags for rustc bring in no dependency, and a build script does not see them.
            let needs_cargo = |name: &str| {
                table.adds_a_dependency(name)
                    || matches!(package.usage_of(name), Some((Usage::InBuildScript, _)))
            };
            for name in &lacking {
                let is_out_of_reach = || dependency.is_none() && needs_cargo(name);
                if table.needs_std(name) || is_out_of_reach() {
                    continue;
                }
                let implied = table
                    .implied_by(name)
                    .into_iter()
                    .filter(|name| lacking.contains(*name));
                let group = implied.map(|name| Feature {
                    package: id.clone(),
                    name: name.into(),
                    dependency: dependency.map(String::from),
                });
                candidates.insert(group.collect());
            }
        }
        candidates
    }

    /// The packages that are compiled for the GPU and linked into the host.
    fn libraries<'a>(&'a self, build: &'a Build) -> impl Iterator<Item = Shared<'a>> {
        let for_gpu = build
            .artifacts
            .iter()
            .filter(|artifact| is_for(self.triple, artifact));
        for_gpu.filter_map(|artifact| {
            let mut in_host = self.project.dependencies.iter();
            in_host.find_map(|dependency| Shared::new(build, artifact, dependency))
        })
    }

    /// Checks the *tools*: the user's macros, and libraries of build scripts. They get no features from us.
    fn ensure_tools_agree(&self, build: &Build) -> Result<()> {
        let is_a_tool_with_features = |artifact: &&Artifact| {
            units::is_local(&artifact.package_id)
                && !artifact.target.is_custom_build()
                && !is_for(self.triple, artifact)
                && fs::read_to_string(&artifact.manifest_path)
                    .is_ok_and(|text| text.contains("[features]"))
        };
        let tools: Vec<_> = build
            .artifacts
            .iter()
            .filter(is_a_tool_with_features)
            .collect();
        if tools.is_empty() {
            return Ok(());
        }
        let project = self.project;
        let whole = tree::list(
            &project.cargo,
            &project.host,
            &project.tree_flags(),
            Scope::WholeBuild,
        )?;
        for tool in tools {
            let uses = whole
                .iter()
                .filter_map(|dependency| Shared::new(build, tool, dependency));
            // Of two uses of one package, that which the program does not have is the tool.
            let is_in_program = |package: &Shared| {
                project.dependencies.iter().any(|linked| {
                    linked.folder == package.on_host.folder
                        && linked.features == package.on_host.features
                })
            };
            if let Some(package) = uses.min_by_key(is_in_program) {
                agreement::ensure(&package, &Choice::default())?;
            }
        }
        Ok(())
    }

    fn saved_path(&self) -> PathBuf {
        let name = format!("{}-{}.json", self.project.host.name, self.triple);
        self.project.work.join("features").join(name)
    }

    fn manifests_hash(&self) -> String {
        let project = self.project;
        let toolchain = project.toolchain.identity();
        let manifests = project.manifests.digest();
        let dependencies = &project.dependencies;
        sha256(format!("{toolchain} {manifests} {dependencies:?}"))
    }

    /// An edit can make a rejected feature compile, so those packages' sources count too.
    fn grounds(&self, build: &Build, choice: &Choice) -> String {
        let mut grounds = self.manifests_hash();
        for package in self.libraries(build) {
            let id = &package.artifact.package_id.repr;
            if choice.rejected.iter().any(|feature| feature.package == *id) {
                grounds += &package.inputs().digest();
            }
        }
        grounds
    }
}

/// Whether `artifact` was compiled for `triple`, and not to run during the build.
pub fn is_for(triple: &str, artifact: &Artifact) -> bool {
    let mut files = artifact.filenames.iter();
    files.any(|file| file.as_str().contains(&format!("/{triple}/fatbin/")))
}
