//! Builds the host program around a bundle.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::cargo::Request;
use crate::executable::bundle_section;
use crate::inputs::Inputs;
use crate::project::Project;
use crate::{files, freshness, host_flags};

/// What `fatbin::embedded!` reads.
pub const BUNDLE_VARIABLE: &str = "FATBIN_BUNDLE";

pub struct Host {
    pub name: String,
    pub triple: String,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// `inputs` are what the bundle was made from.
pub fn build(project: &Project, bundle: &[u8], inputs: &Inputs) -> Result<Host> {
    let name = program_name(project)?;
    // Named by its contents, so that cargo sees a change whatever the clock says.
    let folder = project.work.join("bundles").join(&name);
    let bundle_path = folder.join(files::sha256(bundle));
    if !fs::read(&bundle_path).is_ok_and(|present| present == bundle) {
        let _ = fs::remove_dir_all(&folder);
        files::replace(&bundle_path, bundle)?;
    }

    let triple = host_flags::triple(project)?;
    let manifest = &project.host.manifest_path;
    let mut request = Request {
        verb: "build",
        target_folder: project.work.join("host"),
        place: vec!["--release".into(), format!("--manifest-path={manifest}")],
        arguments: vec![
            format!("--package={}", project.host.id),
            format!("--bin={name}"),
        ],
        rustflags: project.remaps.clone(),
        ..Request::default()
    };
    request
        .arguments
        .extend(project.host_features.iter().cloned());
    request
        .rustflags
        .extend(host_flags::rustflags(project, &triple)?);
    request.set_variable(BUNDLE_VARIABLE, &bundle_path);
    // What the relative paths in the program's list of sources start from, as in rustc's lists.
    request.set_variable("CARGO_BUILD_DEP_INFO_BASEDIR", &project.workspace);
    let build = freshness::build(project, &request)?
        .with_context(|| format!("the host `{}` does not compile", project.host.name))?;
    inputs.ensure_unchanged()?;
    let path: PathBuf = build
        .artifacts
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
