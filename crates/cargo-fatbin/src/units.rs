//! Finds out what each compilation and each run of a build script has read.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cargo_metadata::{Artifact, BuildScript, PackageId};

use crate::cargo::Report;
use crate::inputs::{Inputs, entries_of};
use crate::project::Project;

/// One run of rustc or of a build script.
pub struct Unit {
    pub package: PackageId,
    /// A file that is written anew whenever it runs.
    pub output: PathBuf,
    /// Whether cargo has kept the result of an earlier run.
    pub is_reused: bool,
    pub inputs: Inputs,
}

/// Whether the package is a folder of the user's, not a download that never changes.
pub fn is_local(package: &PackageId) -> bool {
    package.repr.starts_with("path+")
}

/// The units of a build that began at `started`.
pub fn of(project: &Project, report: &Report, started: SystemTime) -> Vec<Unit> {
    let compilations = report
        .artifacts
        .iter()
        .filter_map(|artifact| compilation(project, artifact));
    let runs = report.scripts.iter().filter_map(|script| {
        let is_its = |artifact: &&Artifact| artifact.package_id == script.package_id;
        let artifact = report.artifacts.iter().find(is_its)?;
        script_run(project, script, artifact, started)
    });
    compilations.chain(runs).collect()
}

fn compilation(project: &Project, artifact: &Artifact) -> Option<Unit> {
    // Cargo reports some files by a link in another folder, but never the metadata.
    let files = &artifact.filenames;
    let metadata = files.iter().find(|file| file.extension() == Some("rmeta"));
    let output = metadata.or(files.first())?.as_std_path();
    let rules = fs::read_to_string(dependency_file(artifact, output)?).unwrap_or_default();

    let mut inputs = Inputs::default();
    for source in sources_in(&rules) {
        let path = project.workspace.join(source);
        add_if_it_can_change(project, artifact, path, &mut inputs);
    }
    let variables = rules
        .lines()
        .filter_map(|line| line.strip_prefix("# env-dep:"));
    let names = variables.filter_map(|variable| variable.split('=').next());
    inputs.variables.extend(names.map(String::from));
    Some(Unit {
        package: artifact.package_id.clone(),
        output: output.to_owned(),
        is_reused: artifact.fresh,
        inputs,
    })
}

/// rustc's list of what it has read or, for a program,
/// [cargo's](https://doc.rust-lang.org/cargo/reference/build-cache.html#dep-info-files).
fn dependency_file(artifact: &Artifact, output: &Path) -> Option<PathBuf> {
    if artifact.target.is_custom_build() {
        let mut beside = entries_of(output.parent()?).into_iter();
        return beside.find(|file| file.extension() == Some("d".as_ref()));
    }
    let stem = output.file_stem()?.to_str()?;
    let names = [stem.strip_prefix("lib").unwrap_or(stem), stem];
    let mut files = names
        .into_iter()
        .map(|name| output.with_file_name(format!("{name}.d")));
    files.find(|file| file.exists())
}

/// From the first rule, `output: one.rs with\ space.rs`.
fn sources_in(rules: &str) -> Vec<String> {
    let rule = rules.lines().next().unwrap_or_default();
    let (_, sources) = rule.split_once(": ").unwrap_or_default();
    let protected = sources.replace("\\ ", "\0");
    let sources = protected.split(' ').filter(|source| !source.is_empty());
    sources.map(|source| source.replace('\0', " ")).collect()
}

/// `artifact` is any of the script's package.
fn script_run(
    project: &Project,
    script: &BuildScript,
    artifact: &Artifact,
    started: SystemTime,
) -> Option<Unit> {
    // Where cargo keeps what the script has printed, in its present layout and in its next.
    let places = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
    let output = places
        .into_iter()
        .find(|file| file.exists())?
        .into_std_path_buf();
    let printed = String::from_utf8_lossy(&fs::read(&output).ok()?).into_owned();
    // See <https://doc.rust-lang.org/cargo/reference/build-scripts.html#change-detection>.
    let named_by = |directive: &'static str| {
        printed.lines().filter_map(move |line| {
            let line = line.trim().strip_prefix("cargo:")?;
            line.trim_start_matches(':').strip_prefix(directive)
        })
    };

    let folder = artifact.manifest_path.parent()?.as_std_path();
    let mut inputs = Inputs::default();
    for path in named_by("rerun-if-changed=") {
        add_if_it_can_change(project, artifact, folder.join(path), &mut inputs);
    }
    inputs
        .variables
        .extend(named_by("rerun-if-env-changed=").map(String::from));
    // A script that names nothing depends on its whole package.
    if named_by("rerun-if-").next().is_none() && is_local(&script.package_id) {
        let is_of_the_package = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let has = |file: &str| path.join(file).exists();
            let is_a_release = has("manifest.json") && has("SHA256SUMS");
            !name.starts_with('.') && !has("Cargo.toml") && !is_a_release
        };
        inputs
            .nearby
            .extend(entries_of(folder).into_iter().filter(is_of_the_package));
    }
    let last_run = output.metadata().ok()?.modified().ok()?;
    Some(Unit {
        package: script.package_id.clone(),
        is_reused: last_run < started,
        output,
        inputs,
    })
}

fn add_if_it_can_change(
    project: &Project,
    artifact: &Artifact,
    path: PathBuf,
    inputs: &mut Inputs,
) {
    let folder = artifact.manifest_path.parent();
    let is_downloaded =
        !is_local(&artifact.package_id) && folder.is_some_and(|folder| path.starts_with(folder));
    // What a build script has generated changes only when that script runs.
    let is_generated = path.starts_with(&project.work);
    if !is_downloaded && !is_generated {
        inputs.add_file(path);
    }
}
