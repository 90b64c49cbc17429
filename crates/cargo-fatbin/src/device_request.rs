//! Cargo's command line and environment for the GPU code, which keep the host's settings out.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, bail};
use toml::Value;

use crate::cargo::Request;
use crate::features::Choice;
use crate::output::join;
use crate::project::Project;

const BOOTSTRAP: &str = "RUSTC_BOOTSTRAP";
/// What `#[kernel]` puts into signatures in place of a library's own features.
const HOST_FEATURES: &str = "FATBIN_HOST_FEATURES";

pub fn target_folder(project: &Project) -> PathBuf {
    project.work.join("device")
}

pub fn new(
    project: &Project,
    triple: &str,
    rustflags: &[String],
    choice: &Choice,
) -> Result<Request> {
    let kernels = &project.kernels;
    let own_features = project.kernel_features.iter().cloned();
    let features = join(own_features.chain(choice.of_direct_dependencies()), ",");
    let mut request = Request {
        verb: "rustc",
        target_folder: target_folder(project),
        place: vec![
            format!("--manifest-path={}", kernels.manifest_path),
            format!("--target={triple}"),
            "--profile=fatbin".into(),
        ],
        arguments: vec![
            format!("--package={}", kernels.id),
            "--lib".into(),
            "--crate-type=rlib".into(),
            "--no-default-features".into(),
            format!("--features={features}"),
        ],
        rustflags: [rustflags, &project.remaps].concat(),
        ..Request::default()
    };
    for setting in profile() {
        request
            .place
            .push(format!("--config=profile.fatbin.{setting}"));
    }
    // These outrank the user's configuration files, which are meant for the host.
    request.set_variable("RUSTC_WRAPPER", "");
    request.set_variable("RUSTC_WORKSPACE_WRAPPER", "");
    request.set_variable("CARGO_INCREMENTAL", "0");
    request.remove_variable("CARGO_UNSTABLE_BUILD_STD");
    request.set_variable(HOST_FEATURES, host_features_of_kernel_libraries(project));
    unlock_rustc(project, &mut request);
    add_flags_of_packages(project, choice, &mut request)?;
    Ok(request)
}

/// Such as `one@1.0.0=a,b two@0.1.0=`.
fn host_features_of_kernel_libraries(project: &Project) -> String {
    // A change of the text rebuilds every kernel. These are not built for GPUs, or get all features.
    let needless = ["fatbin", &project.host.name, &project.kernels.name];
    let libraries = project
        .dependencies
        .iter()
        .filter(|package| package.may_have_kernels && !needless.contains(&package.name.as_str()));
    let entries = libraries.map(|library| {
        let features = join(&library.features, ",");
        format!("{}@{}={features}", library.name, library.version)
    });
    join(entries, " ")
}

/// Lets rustc take unstable flags, and not cargo, which would then obey the user's `[unstable]` table.
fn unlock_rustc(project: &Project, request: &mut Request) {
    let configured = project.settings.in_files(&["env", BOOTSTRAP]);
    let key = if configured.is_some_and(Value::is_table) {
        ".value"
    } else {
        ""
    };
    request
        .place
        .push(format!("--config=env.{BOOTSTRAP}{key}='1'"));
    let has_user_unlocked_cargo = env::var_os(BOOTSTRAP).is_some_and(|value| value == "1");
    if !has_user_unlocked_cargo || project.settings.builds_std() {
        request.remove_variable(BOOTSTRAP);
    }
}

/// Cargo cannot be asked for a feature of an indirect dependency, so rustc is told of it.
fn add_flags_of_packages(project: &Project, choice: &Choice, request: &mut Request) -> Result<()> {
    let flags = choice.rustflags();
    if flags.is_empty() {
        return Ok(());
    }
    if project.settings.builds_std() {
        let indirect = choice
            .added
            .iter()
            .filter(|feature| feature.dependency.is_none());
        let names = indirect.map(|feature| format!("`{}` of {}", feature.name, feature.package));
        bail!(
            "with `build-std` in cargo's configuration, the GPU code cannot get the host's feature {}: make that package a dependency of the kernel crate",
            join(names, " and ")
        );
    }
    request.set_variable(BOOTSTRAP, "1");
    request.arguments.push("-Zprofile-rustflags".into());
    for (package, flags) in flags {
        let scope = format!("--config=profile.fatbin.package.{}", Value::from(package));
        request
            .arguments
            .push(format!("{scope}.rustflags={}", Value::from(flags)));
    }
    Ok(())
}

/// Sets every key, since cargo hashes any that is inherited from the user's release profile into symbol names.
fn profile() -> Vec<String> {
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
    let mut settings = whole.map(String::from).to_vec();
    for (scope, level) in scopes {
        for setting in per_package {
            settings.push(format!("{scope}{setting}"));
        }
        settings.push(format!("{scope}opt-level={level}"));
    }
    settings
}
