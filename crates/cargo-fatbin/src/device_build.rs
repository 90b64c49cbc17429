//! Runs cargo on the kernel crate and its dependencies, for one vendor.
//!
//! This module decides the features, the profile and the folder, and keeps the host's settings and
//! this machine's paths out. The caller decides rustc's flags, and reads what rustc has written.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Artifact;

use crate::inputs::Inputs;
use crate::project::Project;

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
        let folder = project.work.join("device");
        let libraries_folder = folder.join(triple);
        let read = |artifacts: Vec<Artifact>| {
            Self::read(project, &artifacts, &libraries_folder, emitted_extension)
        };
        if let Ok(build) = read(run_cargo(project, triple, rustflags, &folder)?) {
            return Ok(build);
        }
        // Cargo does not notice that a file beside its own is gone.
        fs::remove_dir_all(&libraries_folder)?;
        read(run_cargo(project, triple, rustflags, &folder)?)
    }

    fn read(
        project: &Project,
        artifacts: &[Artifact],
        libraries_folder: &Path,
        emitted_extension: &str,
    ) -> Result<Self> {
        let mut build = Self {
            libraries: Vec::new(),
            macro_folders: BTreeSet::new(),
            inputs: Inputs::default(),
        };
        build.inputs.files.extend(project.manifests.iter().cloned());
        for artifact in artifacts {
            let files = || artifact.filenames.iter().map(|file| file.as_std_path());
            if artifact.target.is_proc_macro() {
                build
                    .macro_folders
                    .extend(files().filter_map(Path::parent).map(Path::to_owned));
            }
            let is_device_metadata = |file: &&Path| {
                file.starts_with(libraries_folder) && file.extension() == Some("rmeta".as_ref())
            };
            let Some(metadata) = files().find(is_device_metadata) else {
                continue;
            };
            let stem = metadata
                .file_stem()
                .and_then(|stem| stem.to_str()?.strip_prefix("lib"))
                .context("cargo named a library oddly")?;
            let beside = |extension| metadata.with_file_name(stem).with_extension(extension);
            let emitted = beside(emitted_extension);
            fs::metadata(&emitted).with_context(|| format!("cannot find {}", emitted.display()))?;
            let rules = fs::read_to_string(beside("d"))?;
            let sources = sources_in(&rules).map(|source| project.workspace.join(source));
            build.inputs.files.extend(sources);
            build.libraries.push(Library {
                name: artifact.target.name.clone(),
                rlib: metadata.with_extension("rlib"),
                emitted,
            });
        }
        build
            .libraries
            .sort_by_key(|library| library.rlib.file_name().map(ToOwned::to_owned));
        Ok(build)
    }
}

fn run_cargo(
    project: &Project,
    triple: &str,
    rustflags: &[String],
    folder: &Path,
) -> Result<Vec<Artifact>> {
    let mut command = project.cargo.command("rustc");
    command.args([
        "--lib",
        "--crate-type=rlib",
        "--profile=fatbin",
        "--target",
        triple,
    ]);
    command
        .args(["--package", &project.kernels.id.repr, "--manifest-path"])
        .arg(&project.kernels.manifest_path);
    command.args([
        "--no-default-features",
        "--features",
        &project.kernel_features,
    ]);
    command.args(profile().map(|setting| format!("--config=profile.fatbin.{setting}")));
    // These outrank the user's configuration files, which are meant for the host.
    command.envs([
        ("RUSTC_BOOTSTRAP", "1"),
        ("RUSTC_WRAPPER", ""),
        ("RUSTC_WORKSPACE_WRAPPER", ""),
        ("CARGO_INCREMENTAL", "0"),
    ]);

    let flags = [rustflags, &project.remaps].concat();
    project.cargo.build(&mut command, folder, &flags)?.with_context(|| {
        let rule =
            "it and its dependencies must be `no_std`, without `alloc`; `fatbin_device::math` has the float functions";
        format!(
            "`{}` does not compile for {}; if it does for the CPU, note that {rule}",
            project.kernels.name,
            triple
        )
    })
}

/// Sets every key, since cargo hashes any that is inherited from the user's release profile into symbol names.
fn profile() -> impl Iterator<Item = String> {
    let whole = [
        "inherits='release'",
        "lto=false",
        "panic='abort'",
        "rpath=false",
    ];
    let per_package = [
        "debug=false",
        "split-debuginfo='off'",
        "strip='none'",
        "debug-assertions=false",
        "overflow-checks=false",
        "incremental=false",
        "codegen-units=1",
    ];
    // Level 0 is for macros and build scripts. For the GPU's code, the caller's flags outrank it.
    let scopes = [("", 3), ("build-override.", 0), ("package.'*'.", 0)];
    let settings_of = move |(scope, level)| {
        per_package
            .map(|setting| format!("{scope}{setting}"))
            .into_iter()
            .chain([format!("{scope}opt-level={level}")])
    };
    whole
        .into_iter()
        .map(String::from)
        .chain(scopes.into_iter().flat_map(settings_of))
}

/// rustc's dependency file ends with a rule of the form `source:` for each.
fn sources_in(rules: &str) -> impl Iterator<Item = String> {
    rules
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.strip_suffix(':'))
        .map(|source| source.replace("\\ ", " "))
}
