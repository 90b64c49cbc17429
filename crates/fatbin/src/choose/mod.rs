//! From a [`DeviceSpec`] to a device: each object that fits a GPU, then the next GPU, then the CPU.
//!
//! `order` lists the [`Candidate`]s, which are the GPUs that the spec allows. `loading` offers each one's driver the
//! code that fits, and notes what happens in an `Outcome`. Errors and the [`Report`] are made of those.

mod candidate;
mod cpu;
mod driver_report;
mod loading;
mod needs;
mod order;
mod report;
mod signatures;
mod spec;
mod vendors;

pub use candidate::Candidate;
pub use driver_report::DriverReport;
use fatbin_format::TargetId;
use needs::Needs;
pub use order::{candidates, every_candidate};
pub use report::Report;
pub use spec::{DeviceSpec, WaveSize};

use crate::{Device, Error, Kernels, Result};

const NO_GPU_CODE: &str =
    "this program carries no GPU code (`cargo fatbin dist` builds one that does)";

impl Device {
    /// Opens the device that `FATBIN_DEVICE` names; without that, the best GPU, or else the CPU.
    ///
    /// `kernels` are loaded now. A library's are loaded when one of them is first launched.
    ///
    /// # Errors
    /// If `FATBIN_DEVICE` does not parse, and those of [`open_with`](Self::open_with).
    pub fn open(kernels: &Kernels) -> Result<Self> {
        Self::open_with(kernels, DeviceSpec::from_env()?)
    }

    /// Opens the best device that `spec` allows.
    ///
    /// # Errors
    /// If `spec` demands a GPU, and none that it allows can run the kernels or they cannot be unpacked. The message
    /// says why for each GPU.
    pub fn open_with(kernels: &Kernels, spec: DeviceSpec) -> Result<Self> {
        match spec {
            DeviceSpec::Cpu => Ok(cpu::open(kernels.package, None)),
            DeviceSpec::Check(wave_size) => Ok(cpu::open_checking(kernels.package, wave_size)),
            DeviceSpec::Auto => match open_gpu(kernels, spec) {
                Ok(gpu) => Ok(gpu),
                Err(why) => Ok(cpu::open(kernels.package, Some(why.to_string()))),
            },
            _ => open_gpu(kernels, spec),
        }
    }

    /// Opens every GPU that can run the kernels, the best first. [`Report`] explains the others.
    ///
    /// # Errors
    /// If `kernels` cannot be unpacked. To find no GPU is no error.
    pub fn open_all(kernels: &Kernels) -> Result<Vec<Self>> {
        let needs = Needs::of(kernels)?;
        let targets = needs.targets();
        let mut devices = Vec::new();
        if targets.is_empty() {
            return Ok(devices);
        }
        for candidate in candidates(DeviceSpec::Gpu, &targets)? {
            if let (Some(device), _) = candidate.open(&needs) {
                devices.push(device);
            }
        }
        Ok(devices)
    }
}

fn open_gpu(kernels: &Kernels, spec: DeviceSpec) -> Result<Device> {
    let needs = Needs::of(kernels)?;
    let targets = needs.targets();
    if targets.is_empty() {
        return Err(Error::NoDevice(NO_GPU_CODE.into()));
    }
    let mut reasons = Vec::new();
    for candidate in candidates(spec, &targets)? {
        match candidate.open(&needs) {
            (Some(device), _) => return Ok(device),
            (None, outcome) => reasons.push(candidate.refusal(&outcome)),
        }
    }
    Err(no_device(spec, &targets, reasons))
}

/// `reasons` has one for each GPU that was tried.
fn no_device(spec: DeviceSpec, targets: &[TargetId], mut reasons: Vec<String>) -> Error {
    let found_none = reasons.is_empty();
    if !found_none {
        reasons.push(format!("embedded: {}", list_of(targets)));
    }
    for vendor in order::vendors_to_ask(spec, targets) {
        let driver = DriverReport::of(vendor);
        if found_none || driver.needs_attention() {
            reasons.push(driver.summary());
        }
    }
    let verdict = match spec {
        DeviceSpec::Auto | DeviceSpec::Gpu => "no GPU can be used".into(),
        _ => format!("{spec} cannot be used"),
    };
    let reasons = reasons.join("] [");
    Error::NoDevice(format!("{verdict} [{reasons}]"))
}

fn list_of(targets: &[TargetId]) -> String {
    let names: Vec<_> = targets.iter().map(TargetId::to_string).collect();
    names.join(" ")
}
