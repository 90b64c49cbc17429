//! Builds the host program around a bundle.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::executable::bundle_section;
use crate::files;
use crate::project::Project;

/// What `fatbin::embedded!` reads.
pub const BUNDLE_VARIABLE: &str = "FATBIN_BUNDLE";

pub struct Host {
    pub name: String,
    pub triple: String,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

pub fn build(project: &Project, bundle: &[u8]) -> Result<Host> {
    let name = program_name(project)?;
    // Named by its contents, so that cargo sees a change whatever the clock says.
    let folder = project.work.join("bundles").join(&name);
    let bundle_path = folder.join(files::sha256(bundle));
    if !fs::read(&bundle_path).is_ok_and(|present| present == bundle) {
        let _ = fs::remove_dir_all(&folder);
        files::replace(&bundle_path, bundle)?;
    }

    // Cargo takes rustc's flags from one place only, so ours are added to whichever the user has used.
    let config = cargo_config2::Config::load_with_cwd(&project.cargo.folder)?;
    let configured = config.build_target_for_cli(None::<&str>)?;
    ensure!(
        configured.len() <= 1,
        "cargo is configured to build for several hosts: set CARGO_BUILD_TARGET to one"
    );
    let triple = configured
        .first()
        .unwrap_or(&project.toolchain.host)
        .clone();
    let mut flags = project.remaps.clone();
    flags.extend(config.rustflags(triple.as_str())?.unwrap_or_default().flags);

    let mut command = project.cargo.command("build");
    command
        .args([
            "--release",
            "--package",
            &project.host.id.repr,
            "--bin",
            &name,
            "--manifest-path",
        ])
        .arg(&project.host.manifest_path);
    command
        .args(&project.host_features)
        .env(BUNDLE_VARIABLE, &bundle_path);
    let artifacts = project
        .cargo
        .build(&mut command, &project.work.join("host"), &flags)?;
    let artifacts =
        artifacts.with_context(|| format!("the host `{}` does not compile", project.host.name))?;
    let path: PathBuf = artifacts
        .into_iter()
        .rev()
        .find_map(|artifact| artifact.executable)
        .context("cargo built no program")?
        .into();

    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bundle_section(&bytes).is_some_and(|section| section.starts_with(bundle)),
        "`{name}` does not carry the GPU code: pass `&fatbin::embedded!()` to `Device::open` in it"
    );
    Ok(Host {
        name,
        triple,
        path,
        bytes,
    })
}

fn program_name(project: &Project) -> Result<String> {
    let host = &project.host;
    let programs: Vec<_> = host
        .targets
        .iter()
        .filter(|target| target.is_bin())
        .collect();
    match (&host.default_run, &programs[..]) {
        (Some(name), _) => Ok(name.clone()),
        (None, [only]) => Ok(only.name.clone()),
        (None, []) => bail!("the host `{}` has no program: add src/main.rs", host.name),
        (None, _) => {
            bail!(
                "the host `{}` has several programs: name one as `default-run` in its Cargo.toml",
                host.name
            )
        }
    }
}
