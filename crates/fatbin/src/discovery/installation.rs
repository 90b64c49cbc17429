//! What the search for one vendor's library has found.

use std::ffi::c_int;

use fatbin_format::Version;
use serde::Serialize;

use super::{Gpu, Opener};
use crate::{Error, Result};

/// CUDA's codes for a library of another release than the kernel's driver, and for `cuda-compat` on a GeForce.
const MISMATCHES: [c_int; 2] = [803, 804];

/// One library that was tried.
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
    /// Whether the user has named the library, so that there was no search.
    pub is_named: bool,
    pub driver: Option<Box<dyn Opener>>,
    pub version: Option<Version>,
    /// By ordinal.
    pub gpus: Vec<Result<Gpu>>,
    /// What else the driver has listed, each with the reason why it cannot be used.
    pub passed_over: Vec<String>,
    /// Why the driver would not list its GPUs, unless it just has none.
    pub failure: Option<Error>,
}

impl Installation {
    /// Its failure, if that is because the library is not of the kernel's driver.
    pub fn mismatch(&self) -> Option<&Error> {
        match self.failure.as_ref()? {
            error @ Error::Driver { code, .. } if MISMATCHES.contains(code) => Some(error),
            _ => None,
        }
    }
}
