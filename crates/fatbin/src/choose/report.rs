use std::fmt;

use fatbin_format::{Outcome, TargetId};
use serde::Serialize;

use super::{Candidate, DeviceSpec, DriverReport, NO_GPU_CODE, Needs, candidates, every_candidate};
use crate::discovery::Kind;
use crate::search::announce_libraries;
use crate::{Kernels, Result};

/// What this machine has, what each GPU gets and why: one report to paste into a bug report.
///
/// It displays as text for people, and serializes for scripts.
///
/// ```no_run
/// let report = fatbin::Report::new(&fatbin::embedded!())?;
/// println!("{report}");
/// # Ok::<(), fatbin::Error>(())
/// ```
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
struct DeviceReport {
    id: String,
    name: Option<String>,
    architecture: Option<String>,
    integrated: bool,
    memory_bytes: Option<usize>,
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(skip)]
    description: String,
}

impl Report {
    /// Asks every driver, and has each GPU really load its code, since the loader has the last word.
    ///
    /// It names each library on stderr before it loads it, since one that hangs or crashes leaves no report.
    ///
    /// # Errors
    /// If `kernels` cannot be unpacked. What goes wrong with a driver or a GPU is in the report.
    pub fn new(kernels: &Kernels) -> Result<Self> {
        announce_libraries();
        let needs = Needs::of(kernels)?;
        let describe = |candidate: Candidate| {
            let gpu = candidate.gpu.as_ref().ok();
            DeviceReport {
                id: candidate.id(),
                name: gpu.map(|gpu| gpu.name.clone()),
                architecture: gpu.map(|gpu| gpu.architecture.clone()),
                integrated: candidate.kind() == Kind::Integrated,
                memory_bytes: gpu.map(|gpu| gpu.memory_bytes),
                outcome: candidate.open(&needs).1,
                description: candidate.description(),
            }
        };
        let devices: Vec<_> = every_candidate().into_iter().map(describe).collect();
        let works = |id: &String| {
            let is_it =
                |device: &DeviceReport| device.id == *id && device.outcome.selected.is_some();
            devices.iter().any(is_it)
        };
        let embedded = needs.targets();
        let allowed = candidates(DeviceSpec::Auto, &embedded)?;
        let best = allowed.map(|candidate| candidate.id()).find(works);
        Ok(Self {
            fatbin: env!("CARGO_PKG_VERSION"),
            embedded,
            drivers: DriverReport::all(),
            default_device: best.unwrap_or("cpu".into()),
            devices,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let embedded = match self.embedded.as_slice() {
            [] => NO_GPU_CODE.into(),
            targets => super::list_of(targets),
        };
        writeln!(f, "fatbin {}", self.fatbin)?;
        writeln!(f, "embedded: {embedded}")?;
        for driver in &self.drivers {
            write!(f, "{driver}")?;
        }
        for device in &self.devices {
            writeln!(f, "{} {}", device.id, device.description)?;
            for phrase in device.outcome.phrases() {
                writeln!(f, "  {phrase}")?;
            }
        }
        write!(f, "default device: {}", self.default_device)
    }
}
