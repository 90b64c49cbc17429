//! What the back end of one device holds, and shares with its loaded code.

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use super::context::{Context, Memory};
use super::device::Device;
use super::queue::OpenClQueue;
use crate::Result;
use crate::backend::Address;
use crate::messages::Records;

pub struct OpenClBackend {
    pub context: Arc<Context>,
    pub records: Arc<Records>,
    /// For the memory of loaded code, which must not queue behind the program's work.
    pub errands: OpenClQueue,
    pub allocations: Mutex<Allocations>,
}

/// What has been handed out. OpenCL does not tell how much memory is free, so we count.
#[derive(Default)]
pub struct Allocations {
    /// Each with how much of the device's memory it takes.
    by_address: HashMap<Address, (Memory, usize)>,
    /// The sum of those.
    pub bytes_on_device: usize,
}

impl Allocations {
    pub fn insert(&mut self, memory: Memory, bytes_on_device: usize) {
        self.bytes_on_device += bytes_on_device;
        self.by_address
            .insert(memory.address(), (memory, bytes_on_device));
    }

    pub fn remove(&mut self, address: Address) -> Option<Memory> {
        let (memory, bytes_on_device) = self.by_address.remove(&address)?;
        self.bytes_on_device -= bytes_on_device;
        Some(memory)
    }
}

impl OpenClBackend {
    pub fn open(device: &'static Device, ordinal: c_int) -> Result<Self> {
        let context = Context::open(device, ordinal)?;
        Ok(Self {
            errands: OpenClQueue::new(&context)?,
            context,
            records: Arc::default(),
            allocations: Mutex::default(),
        })
    }
}
