//! `HSA_OVERRIDE_GFX_VERSION`, which makes HIP report another processor than the one that is there.

use fatbin_format::{Feature, TargetId};

use crate::discovery::Gpu;
use crate::os::amd::hardware;
use crate::os::rocm::{Hardware, overrides};

/// Why `gpu` must not be used: an override makes HIP report another family than the hardware's.
///
/// The loader would take that family's code, and the GPU would hang or miscompute.
pub fn contradiction(gpu: &Gpu) -> Option<String> {
    let (name, value) = overrides().next()?;
    let reported = gpu.target.as_ref()?;
    let suspects = hardware_behind(gpu);
    let is_related = |real: &Hardware| is_of_one_family(&real.target, reported);
    if suspects.iter().any(is_related) {
        return None;
    }
    let real = &suspects.first()?.target;
    Some(format!(
        "the hardware is {real}, which cannot run code for {}: unset {name} (it is {value:?})",
        reported.processor()
    ))
}

/// What `gpu` may really be, if an override has it pose as another member of its family.
pub fn posing_hardware(gpu: &Gpu) -> Vec<TargetId> {
    let mut posers = Vec::new();
    let Some(reported) = &gpu.target else {
        return posers;
    };
    if overrides().next().is_none() {
        return posers;
    }
    for Hardware {
        target, has_ecc, ..
    } in hardware_behind(gpu)
    {
        if is_of_one_family(&target, reported) && target.processor() != reported.processor() {
            let has_feature = target.amd().is_some_and(|amd| amd.has(Feature::Sramecc));
            let setting = has_feature.then_some(has_ecc);
            posers.push(target.with_feature(Feature::Sramecc, setting));
        }
    }
    posers
}

fn is_of_one_family(real: &TargetId, reported: &TargetId) -> bool {
    match (real.amd(), reported.amd()) {
        (Some(real), Some(reported)) => {
            real.family.unwrap_or(real.name) == reported.family.unwrap_or(reported.name)
        }
        _ => real.amd_major() == reported.amd_major(),
    }
}

/// The one at its address, or all if none is.
fn hardware_behind(gpu: &Gpu) -> Vec<Hardware> {
    let mut suspects = hardware();
    if suspects.iter().any(|real| Some(real.pci) == gpu.pci) {
        suspects.retain(|real| Some(real.pci) == gpu.pci);
    }
    suspects
}
