//! The kernel crate and its dependencies, built by cargo for one vendor.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Artifact;
use fatbin_format::{Signature, TargetId};

use super::entry::{self, EntryPoint};
use super::{common_flags, compiled_functions};
use crate::files::sha256;
use crate::project::Project;

#[derive(Default)]
pub struct KernelCrate {
    pub sysroot: PathBuf,
    /// From all the crates, in the order of their names.
    pub kernels: Vec<EntryPoint>,
    /// The crates that have kernels.
    pub kernel_libraries: Vec<PathBuf>,
    pub device_library: PathBuf,
    pub search_folders: BTreeSet<PathBuf>,
    /// Changes whenever one of the libraries does, or the source of the entry points.
    pub hash: String,
    /// Says which function, if any, was compiled past MIR, and so is fit only for this processor.
    pub compiled_function: Option<String>,
    pub sources: Vec<PathBuf>,
}

impl KernelCrate {
    pub fn build(project: &Project, processor: &TargetId, sysroot: &Path) -> Result<Self> {
        let folder = project.work.join("device");
        let read = |artifacts: Vec<Artifact>| Self::read(project, &artifacts, processor, sysroot);
        // Cargo does not notice that a file beside its own is gone.
        let built = read(run_cargo(project, processor, sysroot, &folder)?).or_else(|_| {
            fs::remove_dir_all(&folder)?;
            read(run_cargo(project, processor, sysroot, &folder)?)
        })?;
        ensure!(
            !built.kernels.is_empty(),
            "`{}` has no kernel: mark a function with `#[fatbin_device::kernel]`",
            project.kernels.name
        );
        if let Some([kernel, _]) = built
            .kernels
            .array_windows()
            .find(|[one, next]| one.name == next.name)
        {
            bail!(
                "two crates have a kernel named `{}`: rename one",
                kernel.name
            );
        }
        Ok(built)
    }

    fn read(
        project: &Project,
        artifacts: &[Artifact],
        processor: &TargetId,
        sysroot: &Path,
    ) -> Result<Self> {
        let mut built = Self {
            sysroot: sysroot.to_owned(),
            ..Self::default()
        };
        let mut hashes = BTreeSet::new();
        for artifact in artifacts {
            let files = || artifact.filenames.iter().map(|file| file.as_std_path());
            if artifact.target.is_proc_macro() {
                built
                    .search_folders
                    .extend(files().filter_map(Path::parent).map(Path::to_owned));
            }
            let device_folder = project
                .work
                .join("device")
                .join(processor.vendor().triple());
            let is_device_metadata = |file: &&Path| {
                file.starts_with(&device_folder)
                    && file
                        .extension()
                        .is_some_and(|extension| extension == "rmeta")
            };
            let Some(metadata) = files().find(is_device_metadata) else {
                continue;
            };
            let library = metadata.with_extension("rlib");
            let stem = metadata
                .file_stem()
                .and_then(|stem| stem.to_str()?.strip_prefix("lib"))
                .context("cargo named a library oddly")?;
            let beside = |extension| {
                let path = metadata.with_file_name(stem).with_extension(extension);
                fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
            };
            let ir = beside("ll")?;
            hashes.insert(sha256(fs::read(&library)?));
            built
                .search_folders
                .extend(library.parent().map(Path::to_owned));
            built
                .sources
                .extend(sources_in(&beside("d")?).map(|source| project.workspace.join(source)));

            let name = &artifact.target.name;
            let describe = |function| {
                format!("`{name}` has a function that is exported or kept in a static ({function})")
            };
            built.compiled_function = built
                .compiled_function
                .take()
                .or(compiled_functions(&ir).next().map(describe));
            let kernels: Vec<_> = ir.lines().filter_map(entry_point_in).collect();
            built
                .kernel_libraries
                .extend((!kernels.is_empty()).then(|| library.clone()));
            built.kernels.extend(kernels);
            if name == "fatbin_device" {
                built.device_library = library;
            }
        }
        built
            .kernel_libraries
            .sort_by_key(|library| library.file_name().map(ToOwned::to_owned));
        built
            .kernels
            .sort_by(|one, other| one.name.cmp(&other.name));
        let entries = entry::source(built.kernel_libraries.len(), &built.kernels)
            + &entry::amd_attributes(&built.kernels);
        Ok(Self {
            hash: sha256(hashes.into_iter().chain([entries]).collect::<String>()),
            ..built
        })
    }
}

fn run_cargo(
    project: &Project,
    processor: &TargetId,
    sysroot: &Path,
    folder: &Path,
) -> Result<Vec<Artifact>> {
    let mut command = project.cargo.command("rustc");
    command.args([
        "--lib",
        "--crate-type=rlib",
        "--profile=fatbin",
        "--target",
        processor.vendor().triple(),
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

    let mut flags = common_flags(processor.processor());
    flags.extend([
        format!("--sysroot={}", sysroot.display()),
        "--emit=llvm-ir".into(),
    ]);
    flags.extend(project.remaps.iter().cloned());
    project.cargo.build(&mut command, folder, &flags)?.with_context(|| {
        let rule =
            "it and its dependencies must be `no_std`, without `alloc`; `fatbin_device::math` has the float functions";
        format!(
            "`{}` does not compile for {}; if it does for the CPU, note that {rule}",
            project.kernels.name,
            processor.vendor().triple()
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
    // Level 0 is for macros and build scripts. For the GPU's code, `common_flags` outranks it.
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

/// From `@fatbin_signature_name = constant [42 x i8] c"text"`.
fn entry_point_in(line: &str) -> Option<EntryPoint> {
    let (name, rest) = line
        .strip_prefix('@')?
        .strip_prefix(Signature::PREFIX)?
        .split_once(' ')?;
    Some(EntryPoint {
        name: name.to_owned(),
        signature: Signature::parse(rest.split('"').nth(1)?.as_bytes())?,
    })
}

/// rustc's dependency file ends with a rule of the form `source:` for each.
fn sources_in(rules: &str) -> impl Iterator<Item = String> {
    rules
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.strip_suffix(':'))
        .map(|source| source.replace("\\ ", " "))
}
