//! Builds a package's GPU code from its `build.rs`.
//!
//! Here the user's cargo builds the host, so we cannot make it agree with the GPU code. What we can
//! do is tell it when to run us again, and refuse where the two would differ.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatbin_format::{Contents, StoredHeader};

use crate::application::{self, APPLICATION_VARIABLE, RELEASE_VARIABLE, Release};
use crate::config::Unchecked;
use crate::device::Built;
use crate::host::BUNDLE_VARIABLE;
use crate::host_target::HostTarget;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::project::Project;
use crate::surrogate::{self, Surrogate};
use crate::{cargo, device, environment, files, vendors};

/// What `fatbin::embedded!` links beside the bundle.
const CONTENTS_VARIABLE: &str = "FATBIN_BUNDLE_CONTENTS";
/// What it compares with the sources and the features that the host's dependencies really have.
const SOURCES_VARIABLE: &str = "FATBIN_BUNDLE_SOURCES";
const FEATURES_VARIABLE: &str = "FATBIN_BUNDLE_FEATURES";

pub fn run(mut options: Options) -> Result<()> {
    println!("cargo::rerun-if-env-changed={RELEASE_VARIABLE}");
    // The host is the kernel crate too, and this is its build for a GPU.
    let target = env::var("TARGET").unwrap_or_default();
    if vendors::rustc_triples().any(|triple| triple == target) {
        return Ok(());
    }
    let release = Release::from_environment()?;
    if release.is_none() {
        println!("cargo::rerun-if-env-changed={BUNDLE_VARIABLE}");
        println!("cargo::rerun-if-env-changed={APPLICATION_VARIABLE}");
    }
    // From `cargo fatbin`, if this package is the program that it builds, or else from the user.
    let has_bundle = match &release {
        Some(release) => env::current_dir().is_ok_and(|here| here == release.host),
        None => env::var_os(BUNDLE_VARIABLE).is_some(),
    };
    if has_bundle {
        return Ok(());
    }
    let out = environment::script_folder().context("call `build_script` from a build.rs")?;
    if env::var("HOST").is_ok_and(|host| host != target) {
        options.host_target = Some(HostTarget::of_triple(target));
    }
    options.no_default_features = true;
    options.features.extend(env::var("CARGO_CFG_FEATURE"));

    let unchecked = options.selection.read()?;
    let mut watched = Vec::from_iter(unchecked.paths.file.clone());
    if let Some(release) = &release {
        // `cargo fatbin` has built this package's kernels itself.
        let kernels = unchecked.paths.kernels.canonicalize().ok();
        if kernels == release.kernels {
            return Ok(());
        }
    }
    let application = match &release {
        Some(release) => Some(release.workspace.clone()),
        None => application_elsewhere(&out, &unchecked)?,
    };
    let built = match application {
        Some(application) => {
            watched.extend(["Cargo.toml", "Cargo.lock"].map(|file| application.join(file)));
            build_for(&application, release, unchecked, options, &mut watched)?
        }
        None => {
            let (config, project) = Project::open_at(unchecked, &options)?;
            watched.extend(project.settings.paths().map(Path::to_owned));
            device::build(&project, &config.targets)?
        }
    };
    ensure_cargo_sees_every_change(&built.inputs, &out.join("sources.json"))?;
    hand_over(&built, &out)?;
    for path in built.inputs.paths().chain(&watched) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    for variable in &built.inputs.variables {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    Ok(())
}

/// The workspace to build for, unless that is the package's own and we may build in it.
fn application_elsewhere(out: &Path, unchecked: &Unchecked) -> Result<Option<PathBuf>> {
    let own = cargo::workspace_of(&unchecked.paths.host)?;
    if let Some(application) = application::workspace(out) {
        return Ok((application != own).then_some(application));
    }
    // Perhaps a download. If its versions are not the application's, `embedded!` refuses the result.
    let is_a_library = unchecked.paths.host.join("src/lib.rs").exists();
    Ok(is_a_library.then_some(own))
}

fn build_for(
    application: &Path,
    release: Option<Release>,
    mut unchecked: Unchecked,
    options: Options,
    watched: &mut Vec<PathBuf>,
) -> Result<Built> {
    let features: Vec<_> = options.feature_names().map(String::from).collect();
    let surrogate = Surrogate::write(application, &unchecked.paths, &features)?;
    unchecked.paths = surrogate.paths();
    let options = Options {
        features: Vec::new(),
        locked: false,
        // Cargo has fetched all that the application needs.
        offline: true,
        line_tables: release
            .as_ref()
            .map_or(options.line_tables, |release| release.line_tables),
        ..options
    };
    let (config, project) = Project::open_at(unchecked, &options)?;
    watched.extend(project.settings.paths().map(Path::to_owned));
    let targets = release.map_or(config.targets, |release| release.targets);
    let mut built = device::build(&project, &targets)?;
    // The next library writes them anew.
    built
        .inputs
        .files
        .retain(|path, _| !path.starts_with(&project.workspace));
    Ok(built)
}

/// Leaves the code where `fatbin::embedded!` finds it.
fn hand_over(built: &Built, out: &Path) -> Result<()> {
    let headers = built
        .objects
        .iter()
        .map(|object| StoredHeader::new(&object.parsed.header));
    let contents = Contents {
        crates: built.crates.iter().map(|one| one.name.clone()).collect(),
        headers: headers.collect(),
    };
    let mut sources = String::new();
    for one in &built.crates {
        let package = surrogate::package_in(one.manifest.parent().unwrap_or(out))?;
        let root = one.root.canonicalize()?;
        sources += &format!("{package} {}\n", root.display());
    }
    let outputs = [
        (BUNDLE_VARIABLE, "kernels.hipfb", built.bundle()?),
        (CONTENTS_VARIABLE, "contents", contents.to_bytes()),
        (SOURCES_VARIABLE, "crates.txt", sources.into_bytes()),
    ];
    for (variable, name, bytes) in outputs {
        files::replace(&out.join(name), &bytes)?;
        println!("cargo::rustc-env={variable}={}", out.join(name).display());
    }
    let features = describe_features(&built.inputs);
    println!("cargo::rustc-env={FEATURES_VARIABLE}={features}");
    Ok(())
}

/// Such as `one/on=1 one/off=0 two/on=1`.
fn describe_features(inputs: &Inputs) -> String {
    let mut words = Vec::new();
    for (package, features) in &inputs.features {
        for (feature, &is_on) in features {
            words.push(format!("{package}/{feature}={}", u8::from(is_on)));
        }
    }
    words.join(" ")
}

/// Refuses a source that has changed since our last run, and claims to be older than that run.
fn ensure_cargo_sees_every_change(inputs: &Inputs, record: &Path) -> Result<()> {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let earlier = fs::read(record).unwrap_or_default();
    let earlier: BTreeMap<PathBuf, String> = serde_json::from_slice(&earlier).unwrap_or_default();
    for (path, hash) in &inputs.files {
        // Cargo reads its own files anew each time.
        let is_cargos = path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock");
        let has_changed = earlier.get(path).is_some_and(|earlier| earlier != hash);
        let looks_old = path.exists() && modified(path) < modified(record);
        let would_be_missed = has_changed && looks_old && !is_cargos;
        ensure!(
            !would_be_missed,
            "{0} has changed but has an old time, so cargo would build the host from what it held before: run `touch '{0}'`",
            path.display()
        );
    }
    files::replace(record, &serde_json::to_vec(&inputs.files)?)
}
