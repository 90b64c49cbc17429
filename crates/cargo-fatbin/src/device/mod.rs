//! From the kernel crate to one verified code object per target.
//!
//! `core`, the dependencies and the kernel crate are compiled once per vendor, to MIR and no further. Per
//! target, rustc then compiles only a generated crate of entry points, and so makes all the machine code.

mod cache;
mod compile;
mod entry;
mod kernel_crate;
mod sysroot;
mod verify;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use cache::Cache;
use fatbin_format::code_object::CodeObject;
use fatbin_format::{TargetId, Vendor, bundle};
use kernel_crate::KernelCrate;
use rayon::prelude::*;
pub use sysroot::cache_folder;

use crate::config::Target;
use crate::output::progress;
use crate::project::Project;

pub struct Object {
    pub bytes: Vec<u8>,
    pub parsed: CodeObject,
}

#[derive(Default)]
pub struct Built {
    /// In the order of the targets.
    pub objects: Vec<Object>,
    /// The files whose change would change the objects.
    pub inputs: Vec<PathBuf>,
}

impl Built {
    pub fn bundle(&self) -> Result<Vec<u8>> {
        let objects: Vec<_> =
            self.objects.iter().map(|object| (&object.parsed.header.target, &object.bytes[..])).collect();
        Ok(bundle::write(&objects)?)
    }
}

pub fn build(project: &Project, targets: &[Target]) -> Result<Built> {
    let jobs = project.options.jobs.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?.install(|| {
        let (crates, crate_of_target) = compile_kernel_crate(project, targets)?;
        let cache = Cache::new(project);
        let crate_for = |index: usize| &crates[&crate_of_target[index]];
        let cached: Vec<_> =
            targets.par_iter().enumerate().map(|(index, target)| cache.get(target, crate_for(index))).collect();

        let missing = cached.iter().filter(|object| object.is_none()).count();
        let task = format!("compiling {missing} of {} targets", targets.len());
        let bar = (missing > 0).then(|| progress(task, missing));
        let get = |(index, cached): (usize, Option<Object>)| {
            let Some(object) = cached else {
                let object = compile::compile(project, &targets[index], crate_for(index))?;
                cache.put(&targets[index], crate_for(index), &object)?;
                bar.iter().for_each(|bar| bar.inc(1));
                return Ok(object);
            };
            Ok(object)
        };
        let objects = cached.into_par_iter().with_max_len(1).enumerate().map(get).collect::<Result<_>>()?;
        let sources = crates.values().flat_map(|built| built.sources.iter().cloned());
        Ok(Built { objects, inputs: sources.chain(project.manifests.iter().cloned()).collect() })
    })
}

/// The builds of the kernel crate by the processor that each was made for, and that processor for each target.
fn compile_kernel_crate(
    project: &Project,
    targets: &[Target],
) -> Result<(BTreeMap<TargetId, KernelCrate>, Vec<TargetId>)> {
    let own = |target: &Target| TargetId::bare(target.id().processor()).expect("a processor of the table");
    let lowest_sm = targets.iter().filter(|target| target.id().sm().is_some()).min_by_key(|target| target.id().sm());
    let shared = |target: &Target| match target.id().vendor() {
        _ if project.options.isolate => own(target),
        Vendor::Amd => sysroot::shared_processor(Vendor::Amd),
        // So that `cfg(target_feature)` promises nothing that one of the targets lacks.
        Vendor::Nvidia => own(lowest_sm.unwrap_or(target)),
    };
    let core_for = |processor: &TargetId| {
        if project.options.isolate { processor.clone() } else { sysroot::shared_processor(processor.vendor()) }
    };
    let sysroots = sysroot::ensure_all(project, targets.iter().map(|target| core_for(&shared(target))).collect())?;

    let mut crates = BTreeMap::new();
    let mut ensure = |processor: &TargetId| -> Result<Option<String>> {
        if !crates.contains_key(processor) {
            crates.insert(processor.clone(), KernelCrate::build(project, processor, &sysroots[&core_for(processor)])?);
        }
        Ok(crates[processor].compiled_function.clone())
    };
    let mut crate_of_target = Vec::new();
    let mut has_explained = false;
    for target in targets {
        let mut processor = shared(target);
        // Machine code in a shared build would be another processor's.
        if let Some(function) = ensure(&processor)?.filter(|_| processor != own(target)) {
            if !std::mem::replace(&mut has_explained, true) {
                crate::output::note(format_args!("note: {function}, so the dependencies are built for each processor"));
            }
            processor = own(target);
            ensure(&processor)?;
        }
        crate_of_target.push(processor);
    }
    Ok((crates, crate_of_target))
}

/// The flags of everything that is compiled for a GPU.
fn common_flags(processor: &str) -> Vec<String> {
    let fixed = [
        "-Copt-level=3",
        "-Cpanic=abort",
        "-Ccodegen-units=1",
        "-Cdebuginfo=0",
        "-Cdebug-assertions=no",
        "-Coverflow-checks=no",
        "-Cembed-bitcode=yes",
        // Every function stays MIR until the crate that calls it is compiled.
        "-Zcross-crate-inline-threshold=always",
        // This pass copies a barrier into both arms of a branch, where the threads never meet.
        "-Zmir-enable-passes=-JumpThreading",
    ];
    fixed.map(String::from).into_iter().chain([format!("-Ctarget-cpu={processor}")]).collect()
}

/// The functions that a crate's LLVM IR defines.
fn compiled_functions(ir: &str) -> impl Iterator<Item = &str> {
    ir.lines().filter_map(|line| line.strip_prefix("define ")?.split_once('@')?.1.split('(').next())
}
