//! Builds the host's programs and libraries around a bundle.

mod file;
mod flags;
mod platform;
pub mod products;

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Package;
use fatbin_codegen::Target;
pub use file::HostFile;
pub use platform::Platform;
use products::Product;

use crate::application::{RELEASE_VARIABLE, Release};
use crate::cargo::Request;
use crate::config::Config;
use crate::freshness::Build;
use crate::host_target::HostTarget;
use crate::inputs::Inputs;
use crate::output::join;
use crate::project::Project;
use crate::surrogate::package_in;
use crate::{device, files, freshness, this_machine};

/// What `fatbin::embedded!` reads.
pub const BUNDLE_VARIABLE: &str = "FATBIN_BUNDLE";

pub struct Host {
    pub target: HostTarget,
    /// It carries the GPU code.
    pub main: HostFile,
    pub others: Vec<HostFile>,
    /// By name.
    pub libraries: Vec<Library>,
}

/// A package whose build script has made a bundle that a file carries.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Library {
    pub package: String,
    pub bundle: Vec<u8>,
}

/// The GPU code that a host is built around.
pub struct Code {
    /// Libraries build their own code, for these.
    pub targets: Vec<Target>,
    pub bundle: Vec<u8>,
    /// What the bundle was made from.
    pub inputs: Inputs,
}

impl Code {
    /// Builds only the targets that this machine's own GPUs would get.
    pub fn for_this_machine(project: &Project, config: &Config) -> Result<Self> {
        let targets = this_machine::targets(config)?;
        let built = device::build(project, &targets)?;
        Ok(Self {
            targets,
            bundle: built.bundle()?,
            inputs: built.inputs,
        })
    }
}

pub fn build(
    project: &Project,
    platform: &Platform,
    products: &[Product],
    code: &Code,
) -> Result<Host> {
    let mut common = request(project, platform, code, "release")?;
    common.place.push("--release".into());
    let mut files = Vec::new();
    let mut libraries = Vec::new();
    for product in products {
        let mut request = common.clone();
        product.ask_for(&mut request);
        let build = compile(project, &request, code)?;
        files.extend(file::read_all(project, product, &build)?);
        libraries.extend(libraries_of(&build)?);
    }
    for file in &files {
        file.ensure_it_starts_on(&platform.target)?;
    }
    libraries.sort();
    libraries.dedup();
    libraries.retain(|library| files.iter().any(|file| file.carries(&library.bundle)));
    let main = take_main(project, &mut files, &code.bundle, &libraries)?;
    Ok(Host {
        target: platform.target.clone(),
        main,
        others: files,
        libraries,
    })
}

/// All of a run of cargo but its verb, its profile and what it builds. Each `purpose` keeps its last bundle.
pub fn request(
    project: &Project,
    platform: &Platform,
    code: &Code,
    purpose: &str,
) -> Result<Request> {
    // Named by its contents, so that cargo sees a change whatever the clock says.
    let bundles = project.work.join("bundles");
    let folder = bundles.join(format!("{}.{purpose}", project.host.name));
    let bundle_path = folder.join(files::sha256(&code.bundle));
    let is_there = fs::read(&bundle_path).is_ok_and(|present| present == code.bundle);
    if !is_there {
        let _ = fs::remove_dir_all(&folder);
        files::replace(&bundle_path, &code.bundle)?;
    }

    let mut request = platform.request(project);
    request.arguments = vec![format!("--package={}", project.host.id)];
    request.arguments.extend(project.host_features.clone());
    match project.has_own_kernels {
        true => request.set_variable(BUNDLE_VARIABLE, &bundle_path),
        false => request.remove_variable(BUNDLE_VARIABLE),
    }
    let release = serde_json::to_string(&release_of(project, &code.targets)?)?;
    request.set_variable(RELEASE_VARIABLE, release);
    // What the relative paths in the program's list of sources start from, as in rustc's lists.
    request.set_variable("CARGO_BUILD_DEP_INFO_BASEDIR", &project.workspace);
    Ok(request)
}

/// Fails too if the host may have been made from other sources than `code`.
pub fn compile(project: &Project, request: &Request, code: &Code) -> Result<Build> {
    let build = freshness::build(project, request)?
        .with_context(|| format!("the host `{}` does not compile", project.host.name))?;
    code.inputs.ensure_unchanged()?;
    Ok(build)
}

/// Takes out the `default-run` program if it has GPU code, or else the first file that has.
fn take_main(
    project: &Project,
    files: &mut Vec<HostFile>,
    bundle: &[u8],
    libraries: &[Library],
) -> Result<HostFile> {
    ensure!(
        !files.is_empty(),
        "every program of `{}` requires a feature that is off: turn it on with --features",
        project.host.name
    );
    let has_code = |file: &HostFile| match project.has_own_kernels {
        true => file.carries(bundle),
        false => libraries
            .iter()
            .any(|library| file.carries(&library.bundle)),
    };
    let is_default = |file: &HostFile| Some(&file.cargo_name) == project.host.default_run.as_ref();
    let default = files
        .iter()
        .position(|file| is_default(file) && has_code(file));
    let main = default.or_else(|| files.iter().position(has_code));
    if let Some(position) = main {
        return Ok(files.remove(position));
    }
    let names = join(files.iter().map(|file| format!("`{}`", file.name)), " or ");
    if project.has_own_kernels {
        bail!(
            "{names} does not carry the GPU code: pass `&fatbin::embedded!()` to `Device::open` in it"
        );
    }
    bail!(
        "{names} has no kernel crate, and links no library that ships kernels: set `kernels` in targets.toml"
    )
}

fn release_of(project: &Project, targets: &[Target]) -> Result<Release> {
    let folder_of = |package: &Package| package.manifest_path.with_file_name("").canonicalize();
    Ok(Release {
        workspace: project.workspace.canonicalize()?,
        host: folder_of(&project.host)?,
        kernels: Some(folder_of(&project.kernels)?).filter(|_| project.has_own_kernels),
        targets: targets.to_vec(),
        line_tables: project.options.line_tables,
    })
}

fn libraries_of(build: &Build) -> Result<Vec<Library>> {
    let mut libraries = Vec::new();
    for script in &build.scripts {
        let bundle = script.env.iter().find(|(name, _)| name == BUNDLE_VARIABLE);
        let mut artifacts = build.artifacts.iter();
        let artifact = artifacts.find(|artifact| artifact.package_id == script.package_id);
        if let Some((_, path)) = bundle
            && let Some(artifact) = artifact
        {
            let folder = artifact.manifest_path.with_file_name("");
            libraries.push(Library {
                package: package_in(folder.as_std_path())?,
                bundle: fs::read(path).with_context(|| format!("cannot read {path}"))?,
            });
        }
    }
    Ok(libraries)
}
