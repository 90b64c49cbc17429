//! What the queues and the modules of one GPU have in common.

use std::ffi::c_int;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::{Arc, Mutex};

use fatbin_format::Version;

use super::context::{Context, Owned};
use super::sharing::GpuSharing;
use super::{Api, Driver, GraphApi};
use crate::Result;
use crate::discovery::Gpu;
use crate::messages::Records;

/// A stream of ours does not wait for the null stream, which other libraries may use.
const NON_BLOCKING: u32 = 1;

pub struct GpuBackend {
    pub context: Arc<Context>,
    pub records: Records,
    /// The most shared memory that a block may have.
    pub shared_bytes: usize,
    pub graphs: Option<&'static GraphApi>,
    pub sharing: Option<GpuSharing>,
    /// For reading a module's variables, which must not queue behind the program's work.
    pub errands: Mutex<Option<Owned>>,
}

impl GpuBackend {
    pub fn attach(
        driver: &'static dyn Driver,
        version: Option<Version>,
        ordinal: c_int,
        gpu: &Gpu,
    ) -> Result<Self> {
        let context = Context::attach(driver, ordinal)?;
        Ok(Self {
            sharing: GpuSharing::of(&context),
            context,
            records: Records::default(),
            shared_bytes: gpu.shared_bytes,
            graphs: driver.graphs(version),
            errands: Mutex::default(),
        })
    }

    pub fn new_stream(&self) -> Result<Owned> {
        // SAFETY: the call writes one handle.
        self.context.own(Api::destroy_stream, |api, stream| unsafe {
            api.create_stream(stream, NON_BLOCKING)
        })
    }

    /// Pinned memory that is full of zeros.
    pub fn pinned_zeros(&self, bytes: usize) -> Result<Owned> {
        let flags = self.context.driver.pinning_flags();
        // SAFETY: the call writes one address, that of as many bytes as are then written.
        unsafe {
            let create = |api: &Api, address| api.allocate_pinned(address, bytes, flags);
            let memory = self.context.own(Api::free_pinned, create)?;
            pointer::<u8>(memory.handle).write_bytes(0, bytes);
            Ok(memory)
        }
    }
}
