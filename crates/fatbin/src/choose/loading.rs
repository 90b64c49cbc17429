//! The search for code that one GPU will load.

use std::sync::Arc;

use fatbin_format::code_object::{Format, Header, Image};
use fatbin_format::rank::{self, Fit};
use fatbin_format::{Outcome, Refused, TargetId, Vendor};

use super::{Candidate, Needs};
use crate::backend::Code;
use crate::device::{DeviceCode, Engine, Identity, LibraryLoader};
use crate::gpu::SharedGpu;
use crate::kernels::{Library, Objects};
use crate::{Device, Error, Limits, Result};

const NO_BINARY_FOR_GPU: i32 = 209;
const UNSUPPORTED_PTX_VERSION: i32 = 222;
/// The driver cannot compile PTX at all, so other code would fare no better.
const NO_PTX_COMPILER: [i32; 2] = [221, 223];

struct Loaded {
    code: Arc<dyn Code>,
    wave_size: u32,
}

/// Each of these leaves what it has found in an [`Outcome`], and gives `None` if the GPU cannot be used.
impl Candidate {
    pub(super) fn open(&self, needs: &Needs) -> (Option<Device>, Outcome) {
        let mut outcome = Outcome::default();
        let device = match needs {
            Needs::Own(objects) => self.open_with(objects, &mut outcome),
            Needs::Libraries(libraries) => self.open_for(libraries, &mut outcome),
        };
        if device.is_none() {
            outcome.selected = None;
        }
        (device, outcome)
    }

    fn open_with(&self, objects: &Objects, outcome: &mut Outcome) -> Option<Device> {
        // A context takes long to make, so none is made for a GPU that nothing fits.
        let fitting = self.rank(&objects.headers, outcome)?;
        let shared = or_note(self.attach(), outcome)?;
        let loaded = self.load_best(&shared, objects, &fitting, outcome)?;
        self.device(&shared, Some(loaded.code), loaded.wave_size, outcome)
    }

    /// Loads nothing.
    fn open_for(&self, libraries: &[&Library], outcome: &mut Outcome) -> Option<Device> {
        // Backwards, so that the outcome ends as that of the first.
        for library in libraries.iter().rev() {
            let Some(fitting) = self.rank(library.headers(), outcome) else {
                outcome.reason =
                    format!("for the library `{}`, {}", library.package, outcome.reason);
                return None;
            };
            let (best, fit) = fitting[0];
            outcome.selected = Some(library.headers()[best].target.clone());
            outcome.reason = fit.to_string();
        }
        let shared = or_note(self.attach(), outcome)?;
        let wave_size = self.target().ok()?.wave_sizes()[0];
        self.device(&shared, None, wave_size, outcome)
    }

    /// The positions of the headers that fit, the best first. There is at least one.
    fn rank(&self, headers: &[Header], outcome: &mut Outcome) -> Option<Vec<(usize, Fit)>> {
        let target = or_note(self.target(), outcome)?;
        let ranking = self.ranking(target, headers);
        outcome.refused = Refused::near_misses(&ranking, headers);
        if ranking.candidates.is_empty() {
            outcome.add_to_targets = ranking.entry_to_add(target, self.runtime, headers);
            outcome.reason = nothing_runs_on(target);
            return None;
        }
        Some(ranking.candidates)
    }

    /// Offers the driver each of `fitting` in turn.
    fn load_best(
        &self,
        shared: &SharedGpu,
        objects: &Objects,
        fitting: &[(usize, Fit)],
        outcome: &mut Outcome,
    ) -> Option<Loaded> {
        for &(index, fit) in fitting {
            let header = &objects.headers[index];
            match load(shared, objects.bytes(index)) {
                Ok(loaded) => {
                    outcome.selected = Some(header.target.clone());
                    outcome.reason = fit.to_string();
                    return Some(loaded);
                }
                Err(error @ Error::Driver { code, .. }) if NO_PTX_COMPILER.contains(&code) => {
                    outcome.reason = error.to_string();
                    return None;
                }
                Err(error) => {
                    let why = explain(&error, header);
                    outcome.refused.push(Refused::new(header, why));
                }
            }
        }
        let target = self.target().ok()?;
        let is_its_own = |&(_, fit): &(usize, Fit)| matches!(fit, Fit::Exact | Fit::OlderSm(_));
        if !fitting.iter().any(is_its_own) {
            outcome.add_to_targets = rank::entry_to_add(target, self.runtime, &objects.headers);
        }
        outcome.reason = nothing_runs_on(target);
        None
    }

    fn attach(&self) -> Result<Arc<SharedGpu>> {
        let gpu = self.gpu.as_ref().map_err(Error::clone)?;
        SharedGpu::get(self.id(), gpu.memory_bytes, || {
            self.driver.open(self.runtime, self.ordinal, gpu)
        })
    }

    /// Of the target that `outcome` has selected.
    fn device(
        &self,
        shared: &Arc<SharedGpu>,
        own_code: Option<Arc<dyn Code>>,
        wave_size: u32,
        outcome: &mut Outcome,
    ) -> Option<Device> {
        let gpu = self.gpu.as_ref().ok()?;
        let target = outcome.selected.as_ref()?;
        let identity = Identity {
            id: self.id(),
            description: format!("{}, target {target}", self.label()),
            target: Some(target.to_string()),
            wave_size,
            limits: Limits {
                compute_units: gpu.compute_units,
                threads_per_unit: gpu.threads_per_unit,
                block_threads: gpu.block_threads,
                shared_bytes: gpu.shared_bytes,
            },
            memory_bytes: Some(gpu.memory_bytes),
        };
        let default_stream = or_note(shared.new_stream(), outcome)?;
        let code = DeviceCode::new(own_code, Box::new(*self));
        let engine = Engine::Gpu {
            default_stream,
            code,
        };
        Some(Device::new(identity, engine))
    }
}

impl LibraryLoader for Candidate {
    fn load(&self, library: &Library, shared: &SharedGpu) -> Result<Arc<dyn Code>> {
        let mut outcome = Outcome::default();
        let objects = library.kernels.objects()?;
        if let Some(fitting) = self.rank(&objects.headers, &mut outcome)
            && let Some(loaded) = self.load_best(shared, objects, &fitting, &mut outcome)
        {
            return Ok(loaded.code);
        }
        Err(Error::BadCode(format!(
            "for the library `{}`, {}; `cargo fatbin dist` builds every library for the application's targets",
            library.package,
            self.refusal(&outcome)
        )))
    }
}

/// Gives the value, or makes the error the outcome's reason.
fn or_note<T>(result: Result<T, impl ToString>, outcome: &mut Outcome) -> Option<T> {
    result
        .map_err(|error| outcome.reason = error.to_string())
        .ok()
}

fn load(shared: &SharedGpu, bytes: &[u8]) -> Result<Loaded> {
    let image = Image::parse(bytes).map_err(|error| Error::BadCode(error.to_string()))?;
    super::signatures::check(&image.object).map_err(Error::BadCode)?;
    let wave_size = image.object.wave_size().unwrap_or(32).clamp(1, 64);
    let code = shared.backend.clone().load(image)?;
    Ok(Loaded { code, wave_size })
}

fn nothing_runs_on(target: &TargetId) -> String {
    let mut reason = "no embedded code runs on it".to_owned();
    if target.vendor() == Vendor::Amd && target.amd().is_none() {
        reason += ", and this release of fatbin cannot build for it";
    }
    reason
}

fn explain(error: &Error, header: &Header) -> String {
    let Error::Driver { code, .. } = error else {
        return error.to_string();
    };
    match (*code, header.format) {
        (UNSUPPORTED_PTX_VERSION, Format::Ptx(_)) => format!(
            "{error}: {} needs a driver for CUDA {} or later",
            header.format,
            header.runtime_needed()
        ),
        (NO_BINARY_FOR_GPU, _) => format!("the driver refused it ({error})"),
        _ => error.to_string(),
    }
}
