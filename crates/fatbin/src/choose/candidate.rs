//! One GPU, as its driver lists it.

use std::ffi::c_int;

use fatbin_format::code_object::Header;
use fatbin_format::rank::{Ranking, rank};
use fatbin_format::{Outcome, TargetId, Vendor, Version};

use super::vendors;
use crate::discovery::{Gpu, Installation, Kind, Opener, device_id};
use crate::{Error, Result};

/// A GPU that a driver lists.
#[derive(Clone, Copy)]
pub struct Candidate {
    vendor: Vendor,
    pub(super) driver: &'static dyn Opener,
    /// The version of ROCm or CUDA.
    pub runtime: Option<Version>,
    pub(super) ordinal: c_int,
    pub(super) gpu: &'static Result<Gpu>,
}

impl Candidate {
    /// In the driver's order.
    pub(super) fn all_of(
        vendor: Vendor,
        installation: &'static Installation,
    ) -> impl Iterator<Item = Self> {
        let gpus = (0..).zip(&installation.gpus);
        gpus.filter_map(move |(ordinal, gpu)| {
            Some(Self {
                vendor,
                driver: installation.driver.as_deref()?,
                runtime: installation.version,
                ordinal,
                gpu,
            })
        })
    }

    /// Such as `hip:0`.
    pub fn id(&self) -> String {
        device_id(self.vendor, self.ordinal)
    }

    /// Such as `Radeon RX 6600 (gfx1032)`.
    pub(super) fn label(&self) -> String {
        let Ok(gpu) = self.gpu else {
            return "(unnamed)".into();
        };
        format!("{} ({})", gpu.name, gpu.architecture).trim().into()
    }

    /// Names it, and says why it cannot be used.
    pub(super) fn refusal(&self, outcome: &Outcome) -> String {
        let why = outcome.phrases().join("; ");
        format!("{} {} {why}", self.id(), self.label())
    }

    /// Such as `Radeon RX 6600 (gfx1032), discrete, 8176 MiB`.
    pub fn description(&self) -> String {
        let kind = match self.kind() {
            Kind::Discrete => "discrete",
            Kind::Integrated => "integrated",
            Kind::Cpu => "the CPU",
        };
        let mebibytes = self.gpu.as_ref().map_or(0, |gpu| gpu.memory_bytes >> 20);
        format!("{}, {kind}, {mebibytes} MiB", self.label())
    }

    pub(super) fn kind(&self) -> Kind {
        self.gpu.as_ref().map_or(Kind::Discrete, |gpu| gpu.kind)
    }

    /// Ranks `objects` for `target`, which is this GPU's, and for the hardware that may be posing as it.
    pub fn ranking(&self, target: &TargetId, objects: &[Header]) -> Ranking {
        let mut ranking = rank(target, self.runtime, objects);
        if let Ok(gpu) = self.gpu {
            for hardware in vendors::posing_hardware(self.vendor, gpu) {
                ranking.narrow_to(&hardware, objects);
            }
        }
        ranking
    }

    /// What to rank for.
    ///
    /// # Errors
    /// Why no code can run on it.
    pub fn target(&self) -> Result<&'static TargetId, String> {
        let gpu = self.gpu.as_ref().map_err(Error::to_string)?;
        let target = gpu
            .target
            .as_ref()
            .ok_or("fatbin cannot read this architecture's name: look for a newer release")?;
        match vendors::objection(self.vendor, gpu) {
            Some(objection) => Err(objection),
            None => Ok(target),
        }
    }
}
