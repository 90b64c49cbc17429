//! Where a tensor is, from [DLPack's](https://dmlc.github.io/dlpack/latest/c_api.html) `DLDevice`.

use std::fmt;

use dlpark::ffi::{DLDevice, DLDeviceType};
use fatbin::DeviceSpec;
use pyo3::PyResult;

use crate::errors::wrong_value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Cpu,
    Hip(usize),
    Cuda(usize),
}

impl Place {
    /// Of the argument `name`.
    pub fn of(name: &str, device: DLDevice) -> PyResult<Self> {
        match (device.device_type, usize::try_from(device.device_id)) {
            // Pinned memory is the CPU's too.
            (DLDeviceType::CPU | DLDeviceType::CUDAHOST | DLDeviceType::ROCMHOST, _) => {
                Ok(Self::Cpu)
            }
            (DLDeviceType::ROCM, Ok(ordinal)) => Ok(Self::Hip(ordinal)),
            (DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, Ok(ordinal)) => {
                Ok(Self::Cuda(ordinal))
            }
            (DLDeviceType(kind), _) => {
                let remedy = "move it to the CPU, or to a GPU of AMD or NVIDIA";
                let problem = format!("is on a device of DLPack's type {kind}: {remedy}");
                Err(wrong_value(name, problem))
            }
        }
    }

    /// `FATBIN_DEVICE` cannot move a tensor, but it can put the checking device in the CPU's place.
    pub fn spec(self) -> fatbin::Result<DeviceSpec> {
        Ok(match self {
            Self::Hip(ordinal) => DeviceSpec::Hip(Some(ordinal)),
            Self::Cuda(ordinal) => DeviceSpec::Cuda(Some(ordinal)),
            Self::Cpu => match DeviceSpec::from_env()? {
                checking @ DeviceSpec::Check(_) => checking,
                _ => DeviceSpec::Cpu,
            },
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Hip(ordinal) => write!(f, "hip:{ordinal}"),
            Self::Cuda(ordinal) => write!(f, "cuda:{ordinal}"),
        }
    }
}
