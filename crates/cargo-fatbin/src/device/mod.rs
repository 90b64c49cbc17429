//! From the kernel crate to one verified code object per target.
//!
//! rustc compiles `core`, the dependencies and the kernel crate once per vendor, to LLVM's bitcode.
//! `fatbin-codegen`, the *stage*, makes each target's code of that, unless the cache has it.

mod bitcode;
mod cache;
mod refusal;
mod spills;
mod sysroot;
mod target_features;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use fatbin_codegen::{Object, Prepared, Stage, Target, Tools};
use fatbin_format::{Vendor, bundle};
pub use refusal::{Refusal, explain};
pub use sysroot::cache_folder;

use crate::device_build::Crate;
use crate::files::{self, Lock};
use crate::inputs::Inputs;
use crate::output::progress;
use crate::project::Project;
use bitcode::Bitcode;
use cache::Cache;

#[derive(Default)]
pub struct Built {
    /// In the order of the targets.
    pub objects: Vec<Object>,
    pub crates: BTreeSet<Crate>,
    /// All whose change would change the objects.
    pub inputs: Inputs,
}

impl Built {
    pub fn bundle(&self) -> Result<Vec<u8>> {
        let objects: Vec<_> = self
            .objects
            .iter()
            .map(|object| (&object.parsed.header.target, &object.bytes[..]))
            .collect();
        Ok(bundle::write(&objects)?)
    }
}

pub fn build(project: &Project, targets: &[Target]) -> Result<Built> {
    if !project.has_own_kernels {
        return Ok(Built::default());
    }
    let built = build_objects(project, targets)?;
    spills::warn_of(&built.objects);
    Ok(built)
}

/// Finds all that no GPU can do, and stops before the code of any target is made.
pub fn check(project: &Project, targets: &[Target]) -> Result<()> {
    if !project.has_own_kernels {
        return Ok(());
    }
    let stage = start_stage(project)?;
    let bitcode = bitcode::of_each_vendor(project, targets)?;
    prepare(project, &stage, &Vec::from_iter(targets), &bitcode).map(drop)
}

/// The stage, and the module that it would make `target` of in a build for all of `targets`.
pub fn prepare_for(
    project: &Project,
    target: &Target,
    targets: &[Target],
) -> Result<(Stage, Prepared)> {
    ensure!(
        project.has_own_kernels,
        "`{}` has no kernel crate: run this in the library that has the kernel",
        project.host.name
    );
    let vendor = target.id().vendor();
    let mut of_vendor = targets.to_vec();
    of_vendor.retain(|other| other.id().vendor() == vendor);
    let stage = start_stage(project)?;
    let bitcode = bitcode::of_each_vendor(project, &of_vendor)?;
    let mut modules = prepare(project, &stage, &[target], &bitcode)?;
    let module = modules.remove(&vendor).context("no module was made")?;
    Ok((stage, module))
}

fn build_objects(project: &Project, targets: &[Target]) -> Result<Built> {
    let stage = start_stage(project)?;
    let bitcode = bitcode::of_each_vendor(project, targets)?;
    let mut inputs = Inputs::default();
    let mut crates = BTreeSet::new();
    for of_vendor in bitcode.values() {
        crates.extend(of_vendor.crates.iter().cloned());
        inputs.add(of_vendor.inputs.clone());
    }
    target_features::warn(&inputs);

    let cache = Cache::new(project, &bitcode);
    let cached = project.jobs.map(targets, |target| cache.get(target));
    let mut missing = Vec::new();
    for (target, object) in targets.iter().zip(&cached) {
        if object.is_none() {
            missing.push(target);
        }
    }
    if missing.is_empty() {
        let objects = cached.into_iter().flatten().collect();
        return Ok(Built {
            objects,
            crates,
            inputs,
        });
    }

    let message = format!("compiling {} of {} targets", missing.len(), targets.len());
    let bar = progress(message, missing.len());
    let modules = prepare(project, &stage, &missing, &bitcode)?;
    let compile = |target: &Target| -> Result<Object> {
        let emitted = stage.emit(target, &modules[&target.id().vendor()]);
        let object = emitted.map_err(|error| explain(error, target))?;
        cache.put(target, &object)?;
        bar.inc(1);
        Ok(object)
    };
    let work = targets.iter().zip(cached);
    let objects = project.jobs.map(work, |(target, cached)| match cached {
        Some(object) => Ok(object),
        None => compile(target),
    });
    let objects = objects.into_iter().collect::<Result<_>>()?;
    Ok(Built {
        objects,
        crates,
        inputs,
    })
}

/// Comes first, so that a toolchain which lacks something is refused before anything compiles.
fn start_stage(project: &Project) -> Result<Stage> {
    let toolchain = &project.toolchain;
    if !toolchain.core_source().exists() {
        // Two builds must not both call rustup.
        let _lock = Lock::folder(&cache_folder()?)?;
        toolchain.ensure_rust_src(project.options.offline)?;
    }
    let tools = Tools::find(&toolchain.sysroot, &toolchain.host)?;
    files::create_folder(&project.scratch())?;
    Ok(Stage::start(tools, &project.scratch())?)
}

/// One module for each vendor of `targets`. A refusal names that vendor's first target.
fn prepare(
    project: &Project,
    stage: &Stage,
    targets: &[&Target],
    bitcode: &BTreeMap<Vendor, Bitcode>,
) -> Result<BTreeMap<Vendor, Prepared>> {
    let mut first_targets = BTreeMap::new();
    for &target in targets {
        first_targets.entry(target.id().vendor()).or_insert(target);
    }
    let modules = project.jobs.map(first_targets, |(vendor, target)| {
        let prepared = stage.prepare(target, &bitcode[&vendor.compiled_as()].files);
        let module = prepared.map_err(|error| explain(error, target))?;
        ensure!(
            !module.is_empty(),
            "`{}` has no kernel: mark a function with `#[fatbin_device::kernel]`",
            project.kernels.name
        );
        Ok((vendor, module))
    });
    modules.into_iter().collect()
}
