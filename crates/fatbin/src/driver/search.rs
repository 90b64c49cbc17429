//! Finds a vendor's library and starts it, keeping every attempt for the report.

use std::ffi::{c_int, c_void};
use std::path::PathBuf;

use fatbin_format::Version;
use libloading::Library;
use serde::Serialize;

use super::{Driver, Gpu, Lookup, NO_DEVICE};
use crate::{Error, Result};

/// CUDA's toolkit ships a library that only answers this.
const STUB_LIBRARY: c_int = 34;

pub struct Search {
    /// Names the one library to load in place of the search.
    pub variable: &'static str,
    /// In order. A bare name is left to the system's loader.
    pub paths: fn() -> Vec<PathBuf>,
    pub bind: fn(Lookup) -> Result<Box<dyn Driver>, String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Attempt {
    pub library: String,
    /// `None` for the library in use.
    pub error: Option<String>,
}

/// What a machine has of one vendor. It is looked for once, and its library is never unloaded.
#[derive(Default)]
pub struct Installation {
    pub attempts: Vec<Attempt>,
    pub driver: Option<Box<dyn Driver>>,
    pub version: Option<Version>,
    /// By ordinal.
    pub gpus: Vec<Result<Gpu>>,
    /// Why the driver would not list its GPUs, unless it just has none.
    pub failure: Option<Error>,
}

impl Search {
    pub fn run(&self) -> Installation {
        let named = std::env::var_os(self.variable).filter(|path| !path.is_empty());
        let mut attempts = Vec::new();
        for path in named.map_or_else(self.paths, |path| vec![path.into()]) {
            let library = path.display().to_string();
            match self.load(&path).and_then(Installation::start) {
                Ok(installation) => {
                    attempts.push(Attempt {
                        library,
                        error: None,
                    });
                    return Installation {
                        attempts,
                        ..installation
                    };
                }
                Err(error) => {
                    let error = error
                        .strip_prefix(&format!("{library}: "))
                        .unwrap_or(&error)
                        .to_owned();
                    attempts.push(Attempt {
                        library,
                        error: Some(error),
                    });
                }
            }
        }
        Installation {
            attempts,
            ..Installation::default()
        }
    }

    fn load(&self, path: &PathBuf) -> Result<Box<dyn Driver>, String> {
        // SAFETY: this runs the library's constructors; a driver is trusted as libc is.
        let library = unsafe { Library::new(path) }.map_err(|error| error.to_string())?;
        // Drivers start threads and register exit handlers, so unloading one would crash.
        let library = std::mem::ManuallyDrop::new(library);
        (self.bind)(&|name| {
            // SAFETY: only the address is taken here.
            let symbol = unsafe { library.get::<*const c_void>(name.as_bytes()) };
            symbol.ok().map(|symbol| *symbol)
        })
    }
}

impl Installation {
    /// Fails only if the search should go on.
    pub fn start(driver: Box<dyn Driver>) -> Result<Self, String> {
        let (api, mut version, mut count) = (driver.api(), 0, 0);
        // SAFETY: each call writes one integer at most.
        let (started, counted, versioned) = unsafe {
            (
                api.init(0),
                api.device_count(&mut count),
                api.version(&mut version),
            )
        };
        if started.code == STUB_LIBRARY {
            return Err(
                "it is the toolkit's stub, not a driver: take its folder off LD_LIBRARY_PATH"
                    .into(),
            );
        }
        // With no GPU, HIP 5 fails to start with another code, but counts with this one.
        let has_none = started.code == NO_DEVICE || counted.code == NO_DEVICE;
        let listed = driver.check(started).and(driver.check(counted));
        Ok(Self {
            attempts: Vec::new(),
            version: (versioned.code == 0 && version > 0)
                .then(|| driver.decode_version(version as u32)),
            gpus: (0..if listed.is_ok() { count } else { 0 })
                .map(|ordinal| driver.describe(ordinal))
                .collect(),
            failure: listed.err().filter(|_| !has_none),
            driver: Some(driver),
        })
    }
}
