//! One GPU, and the search for a code object that it will load.

use std::ffi::c_int;
use std::sync::Arc;

use fatbin_format::code_object::{CodeObject, Format, Header};
use fatbin_format::rank::{self, Fit};
use fatbin_format::{Outcome, Refused, TargetId, Vendor, Version};

use crate::device::Identity;
use crate::driver::{Context, Driver, Gpu, Module};
use crate::kernels::Objects;
use crate::{Device, Error, Result, hip};

const NO_BINARY_FOR_GPU: i32 = 209;
const UNSUPPORTED_PTX_VERSION: i32 = 222;

/// A GPU that a driver lists.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub(super) driver: &'static dyn Driver,
    /// The version of ROCm or CUDA.
    pub runtime: Option<Version>,
    pub(super) ordinal: c_int,
    pub(super) gpu: &'static Result<Gpu>,
}

impl Candidate {
    /// Such as `hip:0`.
    pub fn id(&self) -> String {
        self.driver.device_id(self.ordinal)
    }

    /// Such as `Radeon RX 6600 (gfx1032)`.
    pub(super) fn label(&self) -> String {
        self.gpu.as_ref().map_or("(unnamed)".into(), |gpu| {
            format!("{} ({})", gpu.name, gpu.architecture).trim().into()
        })
    }

    /// Such as `Radeon RX 6600 (gfx1032), discrete, 8176 MiB`.
    pub fn description(&self) -> String {
        let kind = if self.is_integrated() {
            "integrated"
        } else {
            "discrete"
        };
        format!(
            "{}, {kind}, {} MiB",
            self.label(),
            self.gpu.as_ref().map_or(0, |gpu| gpu.memory_bytes) >> 20
        )
    }

    pub(super) fn is_integrated(&self) -> bool {
        self.gpu.as_ref().is_ok_and(|gpu| gpu.is_integrated)
    }

    /// Offers the driver each object that fits, best first.
    pub(super) fn open(&self, objects: &Objects) -> (Option<Device>, Outcome) {
        let mut outcome = Outcome::default();
        match self.load_best(objects, &mut outcome) {
            Ok((device, fit)) => (
                Some(device),
                Outcome {
                    reason: fit.to_string(),
                    ..outcome
                },
            ),
            Err(reason) => (None, Outcome { reason, ..outcome }),
        }
    }

    /// What to rank for, or why no code can run on it.
    pub fn target(&self) -> Result<&'static TargetId, String> {
        let gpu = self.gpu.as_ref().map_err(Error::to_string)?;
        let target = gpu
            .target
            .as_ref()
            .ok_or("fatbin cannot read this architecture's name: look for a newer release")?;
        if self.driver.vendor() == Vendor::Amd {
            hip::explain::contradiction(gpu).map_or(Ok(()), Err)?;
        }
        Ok(target)
    }

    fn load_best(&self, objects: &Objects, outcome: &mut Outcome) -> Result<(Device, Fit), String> {
        let (target, headers) = (self.target()?, &objects.headers);
        let ranking = rank::rank(target, self.runtime, headers);
        outcome.refused = Refused::near_misses(&ranking, headers);

        // A context takes long to make, so none is made for a GPU that nothing fits.
        if !ranking.candidates.is_empty() {
            let context =
                Context::attach(self.driver, self.ordinal).map_err(|error| error.to_string())?;
            for &(index, fit) in &ranking.candidates {
                match self.load(&context, objects.bytes(index)) {
                    Ok(device) => {
                        outcome.selected = Some(headers[index].target.clone());
                        return Ok((device, fit));
                    }
                    Err(error) => outcome.refused.push(Refused::new(
                        &headers[index],
                        explain(&error, &headers[index]),
                    )),
                }
            }
        }
        let was_tried = ranking
            .candidates
            .iter()
            .any(|&(_, fit)| matches!(fit, Fit::Exact | Fit::OlderSm(_)));
        outcome.add_to_targets =
            rank::entry_to_add(target, self.runtime, headers).filter(|_| !was_tried);
        let is_unknown = target.vendor() == Vendor::Amd && target.amd().is_none();
        Err(format!(
            "no embedded code runs on it{}",
            if is_unknown {
                ", and this release of fatbin cannot build for it"
            } else {
                ""
            }
        ))
    }

    fn load(&self, context: &Arc<Context>, bytes: &[u8]) -> Result<Device> {
        let object = CodeObject::parse(bytes).map_err(|error| Error::BadCode(error.to_string()))?;
        super::signatures::check(&object).map_err(Error::BadCode)?;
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

fn explain(error: &Error, header: &Header) -> String {
    match (error, header.format) {
        (
            Error::Driver {
                code: UNSUPPORTED_PTX_VERSION,
                ..
            },
            Format::Ptx(_),
        ) => {
            format!(
                "{error}: {} needs a driver for CUDA {} or later",
                header.format,
                header.runtime_needed()
            )
        }
        (
            Error::Driver {
                code: NO_BINARY_FOR_GPU,
                ..
            },
            _,
        ) => format!("the driver refused it ({error})"),
        _ => error.to_string(),
    }
}
