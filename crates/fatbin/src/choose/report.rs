use std::fmt;

use fatbin_format::{TargetId, Vendor, Version};
use serde::Serialize;

use super::candidate::{Candidate, Outcome};
use super::{DeviceSpec, NO_GPU_CODE, candidates, installation};
use crate::driver::{Attempt, backend_name};
use crate::{Kernels, Result, cuda, hip};

/// What this machine has, what each GPU gets and why: one report to paste into a bug report.
///
/// It displays as text for people, and serializes for scripts.
#[derive(Debug, Serialize)]
pub struct Report {
    fatbin: &'static str,
    embedded: Vec<TargetId>,
    drivers: Vec<DriverReport>,
    /// The best first.
    devices: Vec<DeviceReport>,
    /// The ID of the device that `DeviceSpec::Auto` opens.
    default_device: String,
}

#[derive(Debug, Serialize)]
pub(super) struct DriverReport {
    backend: &'static str,
    #[serde(skip)]
    vendor: Vendor,
    library: Option<String>,
    version: Option<Version>,
    device_count: usize,
    error: Option<String>,
    hints: Vec<String>,
    attempts: Vec<Attempt>,
}

#[derive(Debug, Serialize)]
struct DeviceReport {
    id: String,
    name: Option<String>,
    architecture: Option<String>,
    integrated: bool,
    memory_bytes: Option<usize>,
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(skip)]
    candidate: Candidate,
}

#[doc(hidden)]
pub struct Found<'a> {
    pub id: &'a str,
    pub description: String,
    /// `None` if no code can run on it.
    pub target: Option<&'a TargetId>,
    pub runtime: Option<Version>,
}

impl DeviceReport {
    fn heading(&self) -> String {
        let kind = if self.integrated { "integrated" } else { "discrete" };
        format!("{}, {kind}, {} MiB", self.candidate.label(), self.memory_bytes.unwrap_or(0) >> 20)
    }
}

impl Report {
    /// Asks both drivers, and has each GPU really load its code, since the loader has the last word.
    pub fn new(kernels: &Kernels) -> Result<Self> {
        let objects = kernels.objects()?;
        let describe = |candidate: Candidate| {
            let gpu = candidate.gpu.as_ref().ok();
            DeviceReport {
                id: candidate.id(),
                name: gpu.map(|gpu| gpu.name.clone()),
                architecture: gpu.map(|gpu| gpu.architecture.clone()),
                integrated: candidate.is_integrated(),
                memory_bytes: gpu.map(|gpu| gpu.memory_bytes),
                outcome: candidate.open(objects).1,
                candidate,
            }
        };
        let devices: Vec<_> = candidates(DeviceSpec::Gpu)?.into_iter().map(describe).collect();
        let best = devices.iter().find(|device| device.outcome.selected.is_some());
        Ok(Self {
            fatbin: env!("CARGO_PKG_VERSION"),
            embedded: objects.headers.iter().map(|header| header.target.clone()).collect(),
            drivers: DeviceSpec::Gpu.vendors().iter().map(|&vendor| DriverReport::of(vendor)).collect(),
            default_device: best.map_or("cpu".into(), |device| device.id.clone()),
            devices,
        })
    }

    /// For the builder, which ranks a list of its own.
    #[doc(hidden)]
    pub fn gpus(&self) -> impl Iterator<Item = Found<'_>> {
        self.devices.iter().map(|device| {
            let target = device.candidate.target();
            let description =
                target.as_ref().err().map_or(device.heading(), |why| format!("{}: {why}", device.heading()));
            Found { id: &device.id, description, target: target.ok(), runtime: device.candidate.runtime }
        })
    }

    /// For the builder, which has no code to load: the drivers' part of the text.
    #[doc(hidden)]
    pub fn drivers(&self) -> impl Iterator<Item = &(impl fmt::Display + Serialize)> {
        self.drivers.iter()
    }
}

impl DriverReport {
    pub(super) fn of(vendor: Vendor) -> Self {
        let installation = installation(vendor);
        let in_use = installation.attempts.iter().find(|attempt| attempt.error.is_none());
        Self {
            backend: backend_name(vendor),
            vendor,
            library: in_use.map(|attempt| attempt.library.clone()),
            version: installation.version,
            device_count: installation.gpus.len(),
            error: installation.failure.as_ref().map(ToString::to_string),
            hints: match vendor {
                Vendor::Amd => hip::explain::hints(installation),
                Vendor::Nvidia => cuda::explain::hints(installation),
            },
            attempts: installation.attempts.clone(),
        }
    }

    pub(super) fn needs_attention(&self) -> bool {
        self.error.is_some() || !self.hints.is_empty()
    }

    pub(super) fn summary(&self) -> String {
        std::iter::once(self.status()).chain(self.hints.iter().cloned()).collect::<Vec<_>>().join("; ")
    }

    fn status(&self) -> String {
        let backend = self.backend;
        if self.library.is_none() {
            // A library that is there and broken says more than the many that are not there.
            let is_absent = |attempt: &&Attempt| {
                attempt.error.as_ref().is_some_and(|error| error.starts_with("cannot open shared object file"))
            };
            return match self.attempts.iter().find(|attempt| self.attempts.len() == 1 || !is_absent(attempt)) {
                Some(Attempt { library, error: Some(error) }) => format!("{backend}: {library}: {error}"),
                _ => format!("{backend}: no driver library found"),
            };
        }
        let runtime = format!(
            "{}{}",
            self.vendor.runtime_name(),
            self.version.map_or(String::new(), |version| format!(" {version}"))
        );
        match (&self.error, self.device_count) {
            (Some(error), _) => format!("{backend}: {runtime}: {error}"),
            (None, 0) => format!("{backend}: {runtime} reports no GPU"),
            (None, count) => format!("{backend}: {runtime} reports {count} GPU{}", if count == 1 { "" } else { "s" }),
        }
    }
}

impl fmt::Display for DriverReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.status())?;
        self.hints.iter().try_for_each(|hint| writeln!(f, "  note: {hint}"))?;
        self.attempts.iter().try_for_each(|Attempt { library, error }| match error {
            Some(error) => writeln!(f, "  tried {library}: {error}"),
            None => writeln!(f, "  loaded {library}"),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let embedded: Vec<_> = self.embedded.iter().map(TargetId::to_string).collect();
        writeln!(f, "fatbin {}", self.fatbin)?;
        writeln!(f, "embedded: {}", if embedded.is_empty() { NO_GPU_CODE.into() } else { embedded.join(" ") })?;
        self.drivers.iter().try_for_each(|driver| write!(f, "{driver}"))?;
        for device in &self.devices {
            writeln!(f, "{} {}", device.id, device.heading())?;
            device.outcome.phrases().iter().try_for_each(|phrase| writeln!(f, "  {phrase}"))?;
        }
        write!(f, "default device: {}", self.default_device)
    }
}
