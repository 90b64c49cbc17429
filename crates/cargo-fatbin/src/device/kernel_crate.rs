//! The kernel crate and its dependencies, built by cargo for one vendor.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fatbin_format::{Signature, TargetId};

use super::entry::{self, EntryPoint};
use super::{common_flags, compiled_functions};
use crate::device_build::{DeviceBuild, Library};
use crate::files::sha256;
use crate::inputs::Inputs;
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
    pub inputs: Inputs,
}

impl KernelCrate {
    pub fn build(project: &Project, processor: &TargetId, sysroot: &Path) -> Result<Self> {
        let mut rustflags = common_flags(processor.processor());
        rustflags.push(format!("--sysroot={}", sysroot.display()));
        rustflags.push("--emit=llvm-ir".into());
        let build = DeviceBuild::run(project, processor.vendor().triple(), &rustflags, "ll")?;
        let built = Self::read(build, sysroot)?;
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

    fn read(build: DeviceBuild, sysroot: &Path) -> Result<Self> {
        let mut built = Self {
            sysroot: sysroot.to_owned(),
            search_folders: build.macro_folders,
            inputs: build.inputs,
            ..Self::default()
        };
        let mut hashes = BTreeSet::new();
        for Library {
            name,
            rlib: library,
            emitted,
        } in build.libraries
        {
            let ir = fs::read_to_string(&emitted)
                .with_context(|| format!("cannot read {}", emitted.display()))?;
            hashes.insert(sha256(fs::read(&library)?));
            built
                .search_folders
                .extend(library.parent().map(Path::to_owned));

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
