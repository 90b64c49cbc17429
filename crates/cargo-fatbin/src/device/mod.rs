//! From the kernel crate to one verified code object per target.
//!
//! `core`, the dependencies and the kernel crate are compiled once per vendor, to MIR and no further. Per
//! target, rustc then compiles only a generated crate of entry points, and so makes all the machine code.

mod cache;
mod compile;
mod entry;
mod kernel_crate;
mod sharing;
mod sysroot;
mod verify;

use anyhow::Result;
use cache::Cache;
use fatbin_format::bundle;
use fatbin_format::code_object::CodeObject;
pub use sysroot::cache_folder;

use crate::config::Target;
use crate::inputs::Inputs;
use crate::output::progress;
use crate::project::Project;

pub struct Object {
    pub bytes: Vec<u8>,
    pub parsed: CodeObject,
}

pub struct Built {
    /// In the order of the targets.
    pub objects: Vec<Object>,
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
    let crates = sharing::kernel_crates(project, targets)?;
    let cache = Cache::new(project);
    let work = || targets.iter().zip(&crates);
    let cached = project
        .jobs
        .map(work(), |(target, built)| cache.get(target, built));

    let missing = cached.iter().filter(|object| object.is_none()).count();
    let bar = (missing > 0).then(|| {
        progress(
            format!("compiling {missing} of {} targets", targets.len()),
            missing,
        )
    });
    let compile = |target, built| -> Result<Object> {
        let object = compile::compile(project, target, built)?;
        cache.put(target, built, &object)?;
        bar.iter().for_each(|bar| bar.inc(1));
        Ok(object)
    };
    let objects = project
        .jobs
        .map(work().zip(cached), |((target, built), cached)| {
            cached.map_or_else(|| compile(target, built), Ok)
        });
    let mut inputs = Inputs::default();
    for built in &crates {
        inputs.add(built.inputs.clone());
    }
    Ok(Built {
        objects: objects.into_iter().collect::<Result<_>>()?,
        inputs,
    })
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
    fixed
        .map(String::from)
        .into_iter()
        .chain([format!("-Ctarget-cpu={processor}")])
        .collect()
}

/// The functions that a crate's LLVM IR defines.
fn compiled_functions(ir: &str) -> impl Iterator<Item = &str> {
    ir.lines().filter_map(|line| {
        line.strip_prefix("define ")?
            .split_once('@')?
            .1
            .split('(')
            .next()
    })
}
