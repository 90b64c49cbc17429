//! Which code a device should be offered, best first, and why the near misses are left out.
//!
//! We rank; the driver's loader has the last word.
//!
//! A *generic* is a target that runs on a whole family of AMD's processors. A *near miss* is code for the right
//! processor or family that still cannot be used. A GPU *poses* as another processor when `HSA_OVERRIDE_GFX_VERSION`
//! has its driver report that one.

use std::cmp::Reverse;
use std::fmt;

use crate::code_object::{Format, Header};
use crate::processor::{NVIDIA, cuda_for};
use crate::{Feature, TargetId, Vendor, Version};

/// Why an object is a candidate. Better fits sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    Family,
    /// PTX for an SM this much older, which the driver compiles for the device.
    OlderSm(u32),
    /// SPIR-V, which the driver compiles for the device.
    Portable,
    /// A generic of the same major version, for a processor that our table lacks.
    Guess,
}

/// Why an object for the right processor or family is no candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Feature {
        feature: Feature,
        needs: bool,
        device_has: Option<bool>,
    },
    RuntimeTooOld {
        header: Header,
        runtime: Version,
    },
    /// The driver reports the object's processor, but this is the real one.
    Posed {
        hardware: TargetId,
    },
}

/// Positions in the list that was ranked.
#[derive(Debug, Default)]
pub struct Ranking {
    pub candidates: Vec<(usize, Fit)>,
    pub near_misses: Vec<(usize, Refusal)>,
}

/// Ranks `objects` for `device` under that version of its driver, or under any if `runtime` is `None`.
///
/// The order of `objects` does not matter.
pub fn rank(device: &TargetId, runtime: Option<Version>, objects: &[Header]) -> Ranking {
    let mut ranking = Ranking::default();
    for (index, object) in objects.iter().enumerate() {
        let Some(fit) = fit(device, &object.target) else {
            continue;
        };
        match refusal(device, runtime, object) {
            Some(refusal) => ranking.near_misses.push((index, refusal)),
            None => ranking.candidates.push((index, fit)),
        }
    }
    // Of two guesses, the later family is the likelier home of a new processor.
    ranking.candidates.sort_by_key(|&(index, fit)| {
        let object = &objects[index];
        (
            fit,
            Reverse(object.target.amd().map(|amd| amd.mach)),
            Reverse(object),
        )
    });
    ranking
}

impl Ranking {
    /// Narrows it for `hardware`, which poses as another processor of its family.
    ///
    /// The driver takes the code of the pose, which may use instructions or registers that the hardware lacks.
    pub fn narrow_to(&mut self, hardware: &TargetId, objects: &[Header]) {
        let cannot_run = |&mut (index, _): &mut (usize, Fit)| !runs_on(hardware, &objects[index]);
        for (index, _) in self.candidates.extract_if(.., cannot_run) {
            let hardware = hardware.clone();
            self.near_misses.push((index, Refusal::Posed { hardware }));
        }
        self.candidates.sort_by_key(|&(_, fit)| fit != Fit::Family);
    }

    /// As [`entry_to_add`]. For a pose that is the family's generic.
    pub fn entry_to_add(
        &self,
        device: &TargetId,
        runtime: Option<Version>,
        shipped: &[Header],
    ) -> Option<String> {
        let is_posed = |(_, refusal): &(usize, Refusal)| matches!(refusal, Refusal::Posed { .. });
        if self.near_misses.iter().any(is_posed) {
            let family = device.amd()?.family?;
            let is_shipped = shipped
                .iter()
                .any(|object| object.target.processor() == family);
            return (!is_shipped).then(|| format!("\"{family}\","));
        }
        entry_to_add(device, runtime, shipped)
    }
}

/// Whether `object`, which fits what `hardware` poses as, runs on it all the same.
fn runs_on(hardware: &TargetId, object: &Header) -> bool {
    if object.target.is_generic() {
        return !loses_data_with_ecc(hardware, object);
    }
    let built_for = object.target.amd();
    built_for.is_some_and(|amd| amd.code_runs_on(hardware.processor()))
}

/// LLVM's manual gives that generic no `sramecc`. With it on, its 16-bit loads clear the other half of a register.
fn loses_data_with_ecc(device: &TargetId, object: &Header) -> bool {
    object.target.processor() == "gfx9-generic" && device.feature(Feature::Sramecc) == Some(true)
}

fn fit(device: &TargetId, built_for: &TargetId) -> Option<Fit> {
    let is_same = device.processor() == built_for.processor();
    match (device.vendor(), device.amd()) {
        (Vendor::Intel, _) => is_same.then_some(Fit::Portable),
        _ if is_same => Some(Fit::Exact),
        (Vendor::Nvidia, _) => device.sm()?.checked_sub(built_for.sm()?).map(Fit::OlderSm),
        (Vendor::Amd, Some(known)) => {
            (known.family == Some(built_for.processor())).then_some(Fit::Family)
        }
        (Vendor::Amd, None) => {
            let has_same_major = built_for.amd_major() == device.amd_major();
            (built_for.is_generic() && has_same_major).then_some(Fit::Guess)
        }
    }
}

fn refusal(device: &TargetId, runtime: Option<Version>, object: &Header) -> Option<Refusal> {
    let mismatch = object
        .target
        .stated_features()
        .find(|&(feature, needs)| device.feature(feature) != Some(needs))
        .or(loses_data_with_ecc(device, object).then_some((Feature::Sramecc, false)));
    if let Some((feature, needs)) = mismatch {
        return Some(Refusal::Feature {
            feature,
            needs,
            device_has: device.feature(feature),
        });
    }
    let runtime = runtime.filter(|&runtime| runtime < object.runtime_needed())?;
    Some(Refusal::RuntimeTooOld {
        header: object.clone(),
        runtime,
    })
}

/// The line for `targets.toml` that would serve `device`, if fatbin can build one.
pub fn entry_to_add(
    device: &TargetId,
    runtime: Option<Version>,
    shipped: &[Header],
) -> Option<String> {
    match device.vendor() {
        Vendor::Amd => entry_for_amd(device, runtime, shipped),
        Vendor::Nvidia => entry_for_nvidia(device, runtime),
        Vendor::Intel => entry_for_intel(device, shipped),
    }
}

fn entry_for_amd(
    device: &TargetId,
    runtime: Option<Version>,
    shipped: &[Header],
) -> Option<String> {
    let mut id = TargetId::parse_known(device.processor()).ok()?;
    // Beside another variant of its processor, an entry must state the features that tell them apart.
    for object in shipped {
        if object.target.processor() != device.processor() {
            continue;
        }
        for (feature, _) in object.target.stated_features() {
            id = id.with_feature(feature, device.feature(feature));
        }
    }
    let by_default = Header {
        target: id,
        format: Format::CodeObject(5),
    };
    let is_too_old = runtime.is_some_and(|runtime| runtime < by_default.runtime_needed());
    let id = by_default.target;
    if is_too_old {
        Some(format!("{{ id = \"{id}\", code-object-version = 4 }},"))
    } else {
        Some(format!("\"{id}\","))
    }
}

fn entry_for_nvidia(device: &TargetId, runtime: Option<Version>) -> Option<String> {
    let device_sm = device.sm()?;
    let best = NVIDIA.iter().rfind(|known| {
        let driver_reads_it = runtime.is_none_or(|runtime| runtime >= cuda_for(known.ptx));
        known.sm <= device_sm && driver_reads_it
    })?;
    Some(format!("\"sm_{}\",", best.sm))
}

fn entry_for_intel(device: &TargetId, shipped: &[Header]) -> Option<String> {
    let is_shipped = shipped.iter().any(|object| object.target == *device);
    (!is_shipped).then(|| format!("\"{device}\","))
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exact => "built for this processor",
            Self::Family => "the generic target of its family",
            Self::OlderSm(_) => "PTX for an older SM, which the driver compiles",
            Self::Portable => "SPIR-V, which the driver compiles",
            Self::Guess => {
                "a generic of the same major version, which the driver may or may not take"
            }
        })
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Feature {
                feature,
                needs,
                device_has: Some(has),
            } => {
                write!(
                    f,
                    "needs {}, and the device is {}",
                    feature.signed(*needs),
                    feature.signed(*has)
                )
            }
            Self::Feature {
                feature,
                needs,
                device_has: None,
            } => {
                write!(
                    f,
                    "needs {}, and the device states no {} setting",
                    feature.signed(*needs),
                    feature.name()
                )
            }
            Self::Posed { hardware } => write!(
                f,
                "it is not known to run on the hardware, which is {}: unset HSA_OVERRIDE_GFX_VERSION",
                hardware.processor()
            ),
            Self::RuntimeTooOld { header, runtime } => {
                let what = if header.target.is_generic() {
                    "a generic target".to_owned()
                } else {
                    header.format.to_string()
                };
                let name = header.target.vendor().runtime_name();
                let needed = header.runtime_needed();
                write!(
                    f,
                    "{what} needs {name} {needed} or later, and this is {name} {runtime}: upgrade it"
                )
            }
        }
    }
}
