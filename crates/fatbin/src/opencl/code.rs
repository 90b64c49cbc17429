//! An archive of SPIR-V, loaded on one device. That makes its statics, and compiles nothing yet.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use fatbin_device::__private::Kernel;
use fatbin_format::Signature;
use fatbin_format::code_object::spirv::{Archive, Module, Statics};
use fatbin_format::code_object::{Header, Image};

use super::context::Memory;
use super::kernel::CompiledKernel;
use super::state::OpenClBackend;
use crate::backend::{Address, Code, Function, Place, Queue, Record};
use crate::kernels::names;
use crate::messages::{PanicReader, PrintBuffer, Records, Room, panic_error};
use crate::{Error, Result, lock};

pub struct Library {
    backend: Arc<OpenClBackend>,
    header: Header,
    signatures: BTreeMap<String, Signature>,
    archive: Archive,
    statics: Memory,
    /// By their names in the code. A [`Function`] is the address of one, so none is ever removed.
    compiled: Mutex<BTreeMap<String, Box<CompiledKernel>>>,
    /// The program's names for those.
    names: Mutex<BTreeMap<String, &'static str>>,
}

impl Library {
    pub fn load(backend: Arc<OpenClBackend>, image: Image) -> Result<Self> {
        let Image {
            object, archive, ..
        } = image;
        let archive =
            archive.ok_or_else(|| Error::BadCode("it is no archive of fatbin's SPIR-V".into()))?;
        let wanted = archive.common.wave_size;
        let possible = &backend.context.device.wave_sizes;
        if !possible.contains(&wanted.into()) {
            return Err(Error::BadCode(format!(
                "it has waves of {wanted} lanes, and the device's have {possible:?}: remove `wave-size` from its entry"
            )));
        }
        Ok(Self {
            statics: make_statics(&backend, &archive.common.statics)?,
            backend,
            header: object.header,
            signatures: object.signatures,
            archive,
            compiled: Mutex::default(),
            names: Mutex::default(),
        })
    }

    /// The module of `kernel`, if the device can run it.
    fn module_of(&self, kernel: &Kernel, name_in_code: &str) -> Result<&Module> {
        let symbol = self.header.kernel_symbol(name_in_code);
        let module = self.archive.modules.iter().find(|one| one.symbol == symbol);
        let module = module.expect("each signature was read from a module");
        let context = &self.backend.context;
        match module.needs.iter().find(|&&need| !context.device.has(need)) {
            None => Ok(module),
            Some(need) => Err(Error::BadCode(format!(
                "kernel `{}` uses `{need}`, which {} ({}) lacks: use `f32` there, or another device",
                kernel.name, context.id, context.device.gpu.name
            ))),
        }
    }
}

/// The memory is never empty, since it also stands in for buffers that are.
fn make_statics(backend: &OpenClBackend, statics: &Statics) -> Result<Memory> {
    let bytes = statics.bytes.max(1);
    let memory = backend.context.allocate_or_fail(Place::Device, bytes)?;
    let address = memory.address();
    let contents = statics.contents_at(address);
    // SAFETY: nothing else has the memory yet, and the archive's reader has checked that the contents fit.
    unsafe {
        backend.errands.zero(address..address + bytes)?;
        if !contents.is_empty() {
            backend.errands.copy_now(
                address,
                contents.as_ptr().expose_provenance(),
                contents.len(),
            )?;
        }
    }
    backend.errands.drain()?;
    Ok(memory)
}

impl Code for Library {
    fn function(&self, kernel: &'static Kernel) -> Result<Option<Function>> {
        let Some(name_in_code) = names::name_in(&self.signatures, kernel) else {
            return Ok(None);
        };
        // Held while it compiles, so that this happens once.
        let mut compiled = lock(&self.compiled);
        if !compiled.contains_key(&name_in_code) {
            let module = self.module_of(kernel, &name_in_code)?;
            let OpenClBackend {
                context, records, ..
            } = &*self.backend;
            let statics = self.statics.address();
            let new = CompiledKernel::new(context, records, module, kernel.name, statics)?;
            compiled.insert(name_in_code.clone(), Box::new(new));
            lock(&self.names).insert(name_in_code.clone(), kernel.name);
        }
        Ok(Some(compiled[&name_in_code].as_function()))
    }

    fn new_record(self: Arc<Self>, queue: &dyn Queue) -> Result<Record> {
        Records::take(self, queue)
    }

    fn blocks_per_unit(
        &self,
        function: Function,
        threads: u32,
        shared_bytes: usize,
    ) -> Result<usize> {
        // SAFETY: the function is of this code.
        Ok(unsafe { CompiledKernel::of(function) }.blocks_per_unit(threads as usize, shared_bytes))
    }

    fn can_print(&self) -> bool {
        self.print_buffer().is_some()
    }

    fn has_printed(&self) -> Result<bool> {
        self.has_lines()
    }

    unsafe fn show_printed(&self) -> Result<()> {
        // SAFETY: none of the archive's kernels is running or queued, so no thread is writing a line.
        unsafe { self.show_and_forget_lines() }
    }
}

impl PanicReader for Library {
    fn records(&self) -> &Records {
        &self.backend.records
    }

    fn new_room(&self, gate_bytes: usize, pinned_bytes: usize) -> Result<Room> {
        let gates = self
            .backend
            .context
            .allocate_or_fail(Place::Device, gate_bytes)?;
        let pinned = self.backend.context.pinned_zeros(pinned_bytes)?;
        Ok(Room {
            gates: gates.address(),
            pinned: pinned.address(),
            pinned_on_device: pinned.address(),
            _owner: Box::new([gates, pinned]),
        })
    }

    fn describe_panic(&self, code: u32, values: &[u8]) -> Error {
        panic_error(
            &self.archive.common.panic_sites,
            &lock(&self.names),
            code,
            values,
        )
    }
}

impl PrintBuffer for Library {
    fn print_buffer(&self) -> Option<Address> {
        Some(self.statics.address() + self.archive.common.statics.print_buffer?)
    }

    fn device_id(&self) -> String {
        self.backend.context.id.clone()
    }

    unsafe fn download(&self, range: Range<Address>) -> Result<Vec<u8>> {
        let mut bytes = vec![0_u8; range.len()];
        let to = bytes.as_mut_ptr().expose_provenance();
        // SAFETY: the range is in the statics, and both have this length.
        unsafe {
            self.backend
                .errands
                .copy_now(to, range.start, range.len())?
        };
        Ok(bytes)
    }

    unsafe fn clear(&self, range: Range<Address>) -> Result<()> {
        // SAFETY: the range is in the print buffer, which no kernel is using.
        unsafe { self.backend.errands.zero(range)? };
        self.backend.errands.drain()
    }
}
