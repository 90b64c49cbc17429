//! Runs cargo on the kernel crate and its dependencies, for one vendor.
//!
//! This module decides the features, the profile and the folder, and keeps the host's settings and
//! this machine's paths out. The caller decides rustc's flags, and reads what rustc has written.

use std::collections::BTreeSet;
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
    /// Every crate that was compiled for the GPU, the kernel crate too, in the order of their names.
    pub libraries: Vec<Library>,
    /// Where the procedural macros are that the libraries name.
    pub macro_folders: BTreeSet<PathBuf>,
    /// What the libraries were made from, manifests included.
    pub inputs: Inputs,
}

pub struct Library {
    /// As Rust code spells it, such as `fatbin_device`.
    pub name: String,
    pub rlib: PathBuf,
    /// The file that the caller's `--emit` left beside the library.
    pub emitted: PathBuf,
}

impl DeviceBuild {
    /// Builds for `triple` with `rustflags`, which name the sysroot and hold an `--emit` of files
    /// that end in `emitted_extension`, such as `bc`. Those files exist when this returns.
    ///
    /// The flags reach no macro or build script. Two builds for one triple may overwrite each
    /// other's files, so read those of one before the next is run.
    pub fn run(
        project: &Project,
        triple: &str,
        rustflags: &[String],
        emitted_extension: &str,
    ) -> Result<Self> {
        let run_cargo = |choice: &Choice, is_quiet| {
            let request = device_request::new(project, triple, rustflags, choice)?;
            build_from_settled_sources(
                project,
                &Request {
                    is_quiet,
                    ..request
                },
            )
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
            Ok(Self::read(
                project,
                triple,
                &build,
                inputs,
                emitted_extension,
            ))
        };
        let build = build_and_read()?;
        if build
            .libraries
            .iter()
            .all(|library| library.emitted.exists())
        {
            return Ok(build);
        }
        // Cargo does not notice that a file beside its own is gone.
        let folder = device_request::target_folder(project);
        fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
        build_and_read()
    }

    fn read(
        project: &Project,
        triple: &str,
        build: &Build,
        mut inputs: Inputs,
        emitted_extension: &str,
    ) -> Self {
        inputs.add(project.manifests.clone());
        let mut libraries = Vec::new();
        let mut macro_folders = BTreeSet::new();
        for artifact in &build.artifacts {
            if units::is_local(&artifact.package_id) {
                inputs.add_file(artifact.manifest_path.clone().into());
            }
            if artifact.target.is_proc_macro() {
                let folders = artifact.filenames.iter().filter_map(|file| file.parent());
                macro_folders.extend(folders.map(PathBuf::from));
            }
            if features::is_for(triple, artifact) {
                libraries.extend(Library::new(artifact, emitted_extension));
            }
        }
        libraries.sort_by_key(|library| library.rlib.file_name().map(ToOwned::to_owned));
        Self {
            libraries,
            macro_folders,
            inputs,
        }
    }
}

impl Library {
    fn new(artifact: &Artifact, emitted_extension: &str) -> Option<Self> {
        let mut files = artifact.filenames.iter();
        let metadata = files.find(|file| file.extension() == Some("rmeta"))?;
        let stem = metadata.file_stem()?.strip_prefix("lib")?;
        Some(Self {
            name: artifact.target.name.clone(),
            rlib: metadata.with_extension("rlib").into(),
            emitted: metadata
                .with_file_name(stem)
                .with_extension(emitted_extension)
                .into(),
        })
    }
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
