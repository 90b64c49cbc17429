//! Builds the GPU code from the host's `build.rs`.
//!
//! Here the user's cargo builds the host, so we cannot make it agree with the GPU code. What we can
//! do is tell it when to run us again, and refuse where the two would differ.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatbin_format::Vendor;

use crate::host::BUNDLE_VARIABLE;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::output::join;
use crate::project::Project;
use crate::{device, environment, files};

/// What `fatbin::embedded!` compares with the features that the host's dependencies really have.
const FEATURES_VARIABLE: &str = "FATBIN_BUNDLE_FEATURES";

pub fn run(mut options: Options) -> Result<()> {
    println!("cargo::rerun-if-env-changed={BUNDLE_VARIABLE}");
    // `cargo fatbin` is building this host, and has the bundle and the lock already.
    if env::var_os(BUNDLE_VARIABLE).is_some() {
        return Ok(());
    }
    let out = environment::script_folder().context("call `build_script` from a build.rs")?;
    // The host is the kernel crate too, and this is its build for a GPU.
    let target = env::var("TARGET").unwrap_or_default();
    if [Vendor::Amd, Vendor::Nvidia]
        .map(Vendor::triple)
        .contains(&target.as_str())
    {
        return Ok(());
    }
    options.no_default_features = true;
    options.features.extend(env::var("CARGO_CFG_FEATURE"));

    let (config, project) = Project::open(&options)?;
    let built = device::build(&project, &config.targets)?;
    ensure_cargo_sees_every_change(&built.inputs, &out.join("sources.json"))?;
    let bundle = out.join("kernels.hipfb");
    files::replace(&bundle, &built.bundle()?)?;

    println!("cargo::rustc-env={BUNDLE_VARIABLE}={}", bundle.display());
    println!(
        "cargo::rustc-env={FEATURES_VARIABLE}={}",
        describe_features(&built.inputs)
    );
    let settings = project.settings.paths().chain(config.paths.file.as_deref());
    for path in built.inputs.paths().map(PathBuf::as_path).chain(settings) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    for variable in &built.inputs.variables {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    Ok(())
}

/// Such as `one/on=1 one/off=0 two/on=1`.
fn describe_features(inputs: &Inputs) -> String {
    let words = inputs.features.iter().flat_map(|(package, features)| {
        let word = move |(feature, &is_on)| format!("{package}/{feature}={}", u8::from(is_on));
        features.iter().map(word)
    });
    join(words, " ")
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
        ensure!(
            is_cargos || !has_changed || !looks_old,
            "{0} has changed but has an old time, so cargo would build the host from what it held before: run `touch '{0}'`",
            path.display()
        );
    }
    files::replace(record, &serde_json::to_vec(&inputs.files)?)
}
