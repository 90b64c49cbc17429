//! Runs cargo on the kernel crate and its dependencies, for one vendor.
//!
//! This module decides the features, the profile and the folder, and keeps the host's settings and
//! this machine's paths out. The caller decides rustc's flags, and reads what rustc has written.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cargo_metadata::Artifact;

use crate::cargo::Request;
use crate::features::{self, Choice, Search};
use crate::freshness::{self, Build};
use crate::inputs::Inputs;
use crate::project::Project;
use crate::{device_request, units};

pub struct DeviceBuild {
    /// Of every crate that was compiled for the GPU, in the order of their names.
    pub bitcode: Vec<PathBuf>,
    pub crates: Vec<Crate>,
    /// What the crates were made from, manifests included.
    pub inputs: Inputs,
}

/// A library that was compiled for a GPU.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Crate {
    /// As `module_path!` has it.
    pub name: String,
    pub manifest: PathBuf,
    /// Its first source file.
    pub root: PathBuf,
}

impl DeviceBuild {
    /// Builds for `triple` with `rustflags`, which name the sysroot and ask for bitcode.
    ///
    /// The flags reach no macro or build script. Two builds for one triple may overwrite each
    /// other's files, so read those of one before the next is run.
    pub fn run(project: &Project, triple: &str, rustflags: &[String]) -> Result<Self> {
        let run_cargo = |choice: &Choice, is_quiet| {
            let mut request = device_request::new(project, triple, rustflags, choice)?;
            request.is_quiet = is_quiet;
            build_from_settled_sources(project, &request)
        };
        let search = Search {
            project,
            triple,
            run_cargo: &run_cargo,
        };
        let build_and_read = || -> Result<Self> {
            let (build, inputs) = search
                .build()?
                .with_context(|| explain_failure(project, triple))?;
            Ok(Self::read(project, triple, &build, inputs))
        };
        let build = build_and_read()?;
        if build.bitcode.iter().all(|file| file.exists()) {
            return Ok(build);
        }
        // Cargo does not notice that a file beside its own is gone.
        let folder = device_request::target_folder(project);
        fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
        build_and_read()
    }

    fn read(project: &Project, triple: &str, build: &Build, mut inputs: Inputs) -> Self {
        inputs.add(project.manifests.clone());
        let mut bitcode = Vec::new();
        let mut crates = Vec::new();
        for artifact in &build.artifacts {
            if units::is_local(&artifact.package_id) {
                inputs.add_file(artifact.manifest_path.clone().into());
            }
            if features::is_for(triple, artifact) {
                bitcode.extend(bitcode_of(artifact));
                crates.push(Crate {
                    name: artifact.target.name.replace('-', "_"),
                    manifest: artifact.manifest_path.clone().into(),
                    root: artifact.target.src_path.clone().into(),
                });
            }
        }
        bitcode.sort_by_key(|file| file.file_name().map(ToOwned::to_owned));
        Self {
            bitcode,
            crates,
            inputs,
        }
    }
}

/// rustc writes `name-hash.bc` beside `libname-hash.rmeta`.
fn bitcode_of(artifact: &Artifact) -> Option<PathBuf> {
    let mut files = artifact.filenames.iter();
    let metadata = files.find(|file| file.extension() == Some("rmeta"))?;
    let stem = metadata.file_stem()?.strip_prefix("lib")?;
    Some(metadata.with_file_name(stem).with_extension("bc").into())
}

/// We hash a source after rustc has read it, so a file that was saved meanwhile calls for another run.
fn build_from_settled_sources(project: &Project, request: &Request) -> Result<Option<Build>> {
    let Some(first) = freshness::build(project, request)? else {
        return Ok(None);
    };
    let inputs = first.inputs();
    let was_saved_meanwhile = |path: &PathBuf| {
        let modified = path.metadata().and_then(|file| file.modified());
        modified.is_ok_and(|time| time >= first.started)
    };
    if !inputs.files.keys().any(was_saved_meanwhile) {
        return Ok(Some(first));
    }
    let second = freshness::build(project, request)?;
    inputs.ensure_unchanged()?;
    Ok(second)
}

fn explain_failure(project: &Project, triple: &str) -> String {
    let rule = "it and its dependencies must be `no_std`, without `alloc`; `fatbin_device::math` has the float functions";
    format!(
        "`{}` does not compile for {triple}; if it does for the CPU, note that {rule}",
        project.kernels.name
    )
}
