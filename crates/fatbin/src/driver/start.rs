//! Starts HIP or CUDA, and lists its GPUs.

use std::ffi::c_int;
use std::sync::Arc;

use fatbin_format::Version;

use super::{Driver, GpuBackend, NO_DEVICE};
use crate::Result;
use crate::backend::Backend;
use crate::discovery::{Gpu, Installation, Opener};

/// CUDA's toolkit ships a library that only answers this.
const STUB_LIBRARY: c_int = 34;

/// Fails only if the search should go on.
pub fn start(driver: Box<dyn Driver>) -> Result<Installation, String> {
    let api = driver.api();
    // SAFETY: it takes only flags.
    let status = unsafe { api.init(0) };
    let start_code = status.code;
    let started = driver.check(status);

    let mut count = 0;
    // SAFETY: the call writes one integer.
    let status = unsafe { api.device_count(&mut count) };
    let count_code = status.code;
    let counted = driver.check(status);

    let mut version = 0;
    // SAFETY: the call writes one integer.
    let status = unsafe { api.version(&mut version) };
    let has_version = driver.check(status).is_ok() && version > 0;

    if start_code == STUB_LIBRARY {
        return Err(
            "it is the toolkit's stub, not a driver: take its folder off LD_LIBRARY_PATH".into(),
        );
    }
    // With no GPU, HIP 5 fails to start with another code, but counts with this one.
    let has_none = start_code == NO_DEVICE || count_code == NO_DEVICE;
    let listed = started.and(counted);
    if listed.is_err() {
        count = 0;
    }
    Ok(Installation {
        version: has_version.then(|| driver.decode_version(version as u32)),
        gpus: (0..count).map(|ordinal| driver.describe(ordinal)).collect(),
        failure: listed.err().filter(|_| !has_none),
        driver: Some(Box::new(driver)),
        ..Installation::default()
    })
}

impl Opener for Box<dyn Driver> {
    fn open(
        &'static self,
        version: Option<Version>,
        ordinal: c_int,
        gpu: &Gpu,
    ) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(GpuBackend::attach(
            &**self, version, ordinal, gpu,
        )?))
    }
}
