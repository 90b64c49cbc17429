//! Which targets share one build of `core` and of the kernel crate.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use fatbin_format::{TargetId, Vendor};

use super::kernel_crate::KernelCrate;
use super::sysroot;
use crate::config::Target;
use crate::output::note;
use crate::project::Project;

/// The processors that one target's libraries are built for. A shared build holds no code for the one it names.
struct Plan {
    core: TargetId,
    shared: TargetId,
    own: TargetId,
}

impl Plan {
    fn new(target: &Target, all: &[Target], isolate: bool) -> Self {
        let named = |name| TargetId::bare(name).expect("a processor of the table");
        let own = named(target.id().processor());
        let (core, shared) = match own.vendor() {
            _ if isolate => (own.clone(), own.clone()),
            Vendor::Amd => (named("gfx900"), named("gfx900")),
            // The lowest, so that `cfg(target_feature)` promises nothing that one of the targets lacks.
            Vendor::Nvidia => {
                let lowest = all
                    .iter()
                    .map(Target::id)
                    .filter(|id| id.sm().is_some())
                    .min_by_key(|id| id.sm());
                (named("sm_70"), lowest.unwrap_or(&own).clone())
            }
        };
        Self { core, shared, own }
    }
}

/// A build of the kernel crate for each target.
pub fn kernel_crates(project: &Project, targets: &[Target]) -> Result<Vec<Arc<KernelCrate>>> {
    let plans: Vec<_> = targets
        .iter()
        .map(|target| Plan::new(target, targets, project.options.isolate))
        .collect();
    let sysroots = sysroot::ensure_all(
        project,
        plans.iter().map(|plan| plan.core.clone()).collect(),
    )?;

    let mut builds = BTreeMap::new();
    let mut build = |processor: &TargetId, core: &TargetId| -> Result<Arc<KernelCrate>> {
        if !builds.contains_key(processor) {
            builds.insert(
                processor.clone(),
                Arc::new(KernelCrate::build(project, processor, &sysroots[core])?),
            );
        }
        Ok(builds[processor].clone())
    };
    let mut has_explained = false;
    let crate_for = |plan: &Plan| {
        let shared = build(&plan.shared, &plan.core)?;
        // Machine code in a shared build would be another processor's.
        let Some(function) = shared
            .compiled_function
            .as_ref()
            .filter(|_| plan.shared != plan.own)
        else {
            return Ok(shared);
        };
        if !std::mem::replace(&mut has_explained, true) {
            note(format_args!(
                "note: {function}, so the dependencies are built for each processor"
            ));
        }
        build(&plan.own, &plan.core)
    };
    plans.iter().map(crate_for).collect()
}
