//! What a test has asked for, in the variables that the crate's root lists.

use std::env;
use std::path::PathBuf;

use serde_json::Value;

use crate::codes::{NO_BINARY_FOR_GPU, NO_DEVICE, SUCCESS};

const USUAL_ROCM: u64 = 604;
const USUAL_CUDA: u64 = 1300;
const USUAL_MEMORY_BYTES: usize = 24 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Vendor {
    Hip,
    Cuda,
}

impl Vendor {
    pub const ALL: [Self; 2] = [Self::Hip, Self::Cuda];

    /// Each lists the GPUs that stay visible, among those that the one before has left.
    fn filters(self) -> &'static [&'static str] {
        match self {
            Self::Hip => &["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"],
            Self::Cuda => &["CUDA_VISIBLE_DEVICES"],
        }
    }
}

/// One vendor's driver, and its visible GPUs.
pub struct Setup {
    /// The major and the minor as one number, 604 for 6.4.
    pub version: u64,
    pub init_error: i32,
    pub gpus: Vec<Gpu>,
}

impl Setup {
    pub fn of(vendor: Vendor) -> Self {
        let (variable, usual_version) = match vendor {
            Vendor::Hip => ("STAND_IN_HIP", USUAL_ROCM),
            Vendor::Cuda => ("STAND_IN_CUDA", USUAL_CUDA),
        };
        let description = match env::var(variable) {
            Ok(json) => serde_json::from_str(&json).unwrap(),
            Err(_) => Value::Null,
        };
        let mut gpus = description["gpus"].as_array().cloned().unwrap_or_default();
        for filter in vendor.filters() {
            if let Ok(list) = env::var(filter) {
                gpus = listed(&gpus, &list);
            }
        }
        let init_error = match description["init_error"].as_i64() {
            Some(code) => code as i32,
            None if gpus.is_empty() => NO_DEVICE,
            None => SUCCESS,
        };
        Self {
            version: description["version"].as_u64().unwrap_or(usual_version),
            init_error,
            gpus: gpus.into_iter().map(Gpu).collect(),
        }
    }
}

/// The list ends at the first entry that is not a GPU's number.
fn listed(gpus: &[Value], list: &str) -> Vec<Value> {
    let gpu_of = |entry: &str| {
        let ordinal: usize = entry.parse().ok()?;
        gpus.get(ordinal).cloned()
    };
    list.split(',').map_while(gpu_of).collect()
}

#[derive(Clone)]
pub struct Gpu(Value);

impl Gpu {
    /// Such as `gfx90a:xnack-` or `sm_90`.
    pub fn arch(&self) -> &str {
        self.0["arch"].as_str().unwrap()
    }

    pub fn is_integrated(&self) -> bool {
        self.0["integrated"] == true
    }

    pub fn memory_bytes(&self) -> usize {
        let bytes = self.0["memory"].as_u64();
        bytes.map_or(USUAL_MEMORY_BYTES, |bytes| bytes as usize)
    }

    /// The GPUs of one island reach each other's memory.
    pub fn island(&self) -> u64 {
        self.0["island"].as_u64().unwrap_or(0)
    }

    /// Whether it has atomics in memory that is not its own.
    pub fn has_remote_atomics(&self) -> bool {
        self.0["atomics"] != false
    }

    /// What loading code for `target` fails with, although that code fits.
    pub fn load_error(&self, target: &str) -> Option<i32> {
        if let Some(code) = self.0["load_error"].as_i64() {
            return Some(code as i32);
        }
        let is_refused = self.0["refuses"] == target;
        is_refused.then_some(NO_BINARY_FOR_GPU)
    }
}

/// 90 for `sm_90`.
pub fn sm_number(arch: &str) -> i32 {
    arch["sm_".len()..].parse().unwrap()
}

/// The failure of a call that a test has made up.
pub struct Fault {
    /// Counted from 1.
    first_call: usize,
    pub code: i32,
    /// Whether all later calls fail too.
    is_lasting: bool,
}

impl Fault {
    pub fn asked_for() -> Option<Self> {
        let text = env::var("STAND_IN_FAIL").ok()?;
        let fields: Vec<&str> = text.split(',').collect();
        Some(Self {
            first_call: fields[0].parse().unwrap(),
            code: fields[1].parse().unwrap(),
            is_lasting: fields.len() == 3,
        })
    }

    pub fn hits(&self, call: usize) -> bool {
        call == self.first_call || (self.is_lasting && call > self.first_call)
    }
}

/// Whether calls are made to fail, so that a caller cannot leave all in order.
pub fn is_failing() -> bool {
    env::var_os("STAND_IN_FAIL").is_some()
}

pub fn seed() -> Option<u64> {
    let text = env::var("STAND_IN_SEED").ok()?;
    Some(text.parse().unwrap())
}

/// The GPU that another library has made current on every thread.
pub fn gpu_of_another_library() -> Option<usize> {
    let text = env::var("STAND_IN_CURRENT").ok()?;
    Some(text.parse().unwrap())
}

pub fn folder_of_exports() -> Option<PathBuf> {
    env::var_os("STAND_IN_EXPORTS").map(PathBuf::from)
}

pub fn log_file() -> Option<PathBuf> {
    env::var_os("STAND_IN_LOG").map(PathBuf::from)
}
