//! One GPU, and the search for a code object that it will load.

use std::sync::Arc;

use fatbin_format::code_object::{CodeObject, Format, Header};
use fatbin_format::rank::{self, Fit};
use fatbin_format::{Signature, TargetId, Vendor, Version};
use serde::Serialize;

use crate::device::Identity;
use crate::driver::{Context, Driver, Gpu, Module, backend_name};
use crate::kernels::Objects;
use crate::{Device, Error, Result, hip};

const NO_BINARY_FOR_GPU: i32 = 209;
const UNSUPPORTED_PTX_VERSION: i32 = 222;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub driver: &'static dyn Driver,
    pub runtime: Option<Version>,
    pub ordinal: usize,
    pub gpu: &'static Result<Gpu>,
}

/// What a GPU gets, and why.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub selected: Option<TargetId>,
    pub reason: String,
    pub refused: Vec<Refused>,
    /// The line that `targets.toml` lacks.
    pub add_to_targets: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Refused {
    pub target: TargetId,
    pub reason: String,
}

impl std::fmt::Debug for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.id())
    }
}

impl Candidate {
    pub fn id(&self) -> String {
        format!("{}:{}", backend_name(self.driver.vendor()), self.ordinal)
    }

    /// Such as `Radeon RX 6600 (gfx1032)`.
    pub fn label(&self) -> String {
        self.gpu.as_ref().map_or("(unnamed)".into(), |gpu| format!("{} ({})", gpu.name, gpu.architecture).trim().into())
    }

    pub fn is_integrated(&self) -> bool {
        self.gpu.as_ref().is_ok_and(|gpu| gpu.is_integrated)
    }

    /// Offers the driver each object that fits, best first.
    pub fn open(&self, objects: &Objects) -> (Option<Device>, Outcome) {
        let mut outcome = Outcome::default();
        match self.load_best(objects, &mut outcome) {
            Ok((device, fit)) => (Some(device), Outcome { reason: fit.to_string(), ..outcome }),
            Err(reason) => (None, Outcome { reason, ..outcome }),
        }
    }

    /// What to rank for, or why no code can run on it.
    pub fn target(&self) -> Result<&'static TargetId, String> {
        let gpu = self.gpu.as_ref().map_err(Error::to_string)?;
        let target =
            gpu.target.as_ref().ok_or("fatbin cannot read this architecture's name: look for a newer release")?;
        if self.driver.vendor() == Vendor::Amd {
            hip::explain::contradiction(gpu).map_or(Ok(()), Err)?;
        }
        Ok(target)
    }

    fn load_best(&self, objects: &Objects, outcome: &mut Outcome) -> Result<(Device, Fit), String> {
        let (target, headers) = (self.target()?, &objects.headers);
        let ranking = rank::rank(target, self.runtime, headers);
        let refused = |index: usize, reason: String| Refused { target: headers[index].target.clone(), reason };
        outcome.refused.extend(ranking.near_misses.iter().map(|(index, refusal)| refused(*index, refusal.to_string())));

        // A context takes long to make, so none is made for a GPU that nothing fits.
        if !ranking.candidates.is_empty() {
            let context = Context::attach(self.driver, self.ordinal as i32).map_err(|error| error.to_string())?;
            for &(index, fit) in &ranking.candidates {
                match self.load(&context, objects.bytes(index)) {
                    Ok(device) => {
                        outcome.selected = Some(headers[index].target.clone());
                        return Ok((device, fit));
                    }
                    Err(error) => outcome.refused.push(refused(index, explain(&error, &headers[index]))),
                }
            }
        }
        let was_tried = ranking.candidates.iter().any(|&(_, fit)| matches!(fit, Fit::Exact | Fit::OlderSm(_)));
        outcome.add_to_targets = rank::entry_to_add(target, self.runtime, headers).filter(|_| !was_tried);
        let is_unknown = target.vendor() == Vendor::Amd && target.amd().is_none();
        Err(format!(
            "no embedded code runs on it{}",
            if is_unknown { ", and this release of fatbin cannot build for it" } else { "" }
        ))
    }

    fn load(&self, context: &Arc<Context>, bytes: &[u8]) -> Result<Device> {
        let object = CodeObject::parse(bytes).map_err(|error| Error::BadCode(error.to_string()))?;
        check_signatures(&object).map_err(Error::BadCode)?;
        let target = object.header.target.to_string();
        let identity = Identity {
            id: self.id(),
            description: format!("{}, target {target}", self.label()),
            target: Some(target),
            wave_size: object.wave_size().unwrap_or(32).clamp(1, 64),
        };
        Device::new(identity, Arc::new(Module::load(context, bytes, object)?))
    }
}

/// Refuses an object that was not built from the kernels that this program has.
fn check_signatures(object: &CodeObject) -> Result<(), String> {
    let takes_its_signature = |kernel: &fatbin_format::code_object::Kernel| {
        object.signatures.get(&kernel.name).is_some_and(|signature| kernel.takes(signature))
    };
    if let Some(kernel) = object.user_kernels().find(|kernel| !takes_its_signature(kernel)) {
        return Err(format!("its kernel {:?} was not built by fatbin", kernel.name));
    }
    // A source hash covers the kernel's whole crate, so one match vouches for that crate.
    let ours = fatbin_device::__private::kernels();
    let has_kernels = !ours.is_empty();
    let (mut matching, mut differing) = (std::collections::HashSet::new(), Vec::new());
    for kernel in ours {
        match object.signatures.get(kernel.name).map(Signature::as_bytes) {
            Some(signature) if signature == kernel.signature => drop(matching.insert(kernel.name)),
            Some(_) => differing.push(kernel.name),
            None => {}
        }
    }
    if differing.iter().any(|name| !matching.contains(name)) || (has_kernels && matching.is_empty()) {
        return Err("it was built from another version of the kernel crate than this program: build both again".into());
    }
    Ok(())
}

fn explain(error: &Error, header: &Header) -> String {
    match (error, header.format) {
        (Error::Driver { code: UNSUPPORTED_PTX_VERSION, .. }, Format::Ptx(_)) => {
            format!("{error}: {} needs a driver for CUDA {} or later", header.format, header.runtime_needed())
        }
        (Error::Driver { code: NO_BINARY_FOR_GPU, .. }, _) => format!("the driver refused it ({error})"),
        _ => error.to_string(),
    }
}

impl Outcome {
    /// The reason, each refusal and the remedy, as separate phrases.
    pub fn phrases(&self) -> Vec<String> {
        let verdict =
            self.selected.as_ref().map_or(self.reason.clone(), |target| format!("gets {target}: {}", self.reason));
        let refusals = self.refused.iter().map(|refused| format!("{} was refused: {}", refused.target, refused.reason));
        let remedy = self.add_to_targets.iter().map(|line| format!("add to targets.toml: {line}"));
        std::iter::once(verdict).chain(refusals).chain(remedy).collect()
    }
}
