//! A code object loaded on one GPU.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_int};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use fatbin_device::__private::{Kernel, MAX_DECLARED_SHARED_BYTES};
use fatbin_format::code_object::{Header, Image};
use fatbin_format::text::Printed;
use fatbin_format::{PanicSites, Signature};

use super::context::{Context, Owned};
use super::queue::GpuQueue;
use super::{Api, GpuBackend};
use crate::backend::{Address, Code, Function, Queue, Record, Route};
use crate::kernels::names;
use crate::messages::{PanicReader, PrintBuffer, Records, Room, panic_error};
use crate::{Error, Result, lock};

pub struct Module {
    loaded: Owned,
    /// HIP does not copy the image, wants it aligned, and reopens the file if it is in a mapping of one.
    _image: Vec<u64>,
    pub backend: Arc<GpuBackend>,
    header: Header,
    signatures: BTreeMap<String, Signature>,
    /// See [`Printed`]. `None` if no kernel prints.
    print_buffer: Option<Address>,
    /// The kernels that have been found, by their names in the code. Such a name may have the kernel's module too.
    names: Mutex<BTreeMap<String, &'static str>>,
}

/// Where a variable of the module is on the device.
fn variable(module: &Owned, name: &CStr) -> Result<Range<Address>> {
    let mut bytes = 0;
    // SAFETY: the module is loaded, and the name ends with a NUL.
    let address = module.context.get(|api, address| unsafe {
        api.global(address, &mut bytes, module.handle, name.as_ptr())
    })?;
    Ok(address..address + bytes)
}

fn with_compiler_log(error: Error, context: &Context, image: &[u64]) -> Error {
    let Error::Driver { code, .. } = error else {
        return error;
    };
    // SAFETY: the driver has just read this image.
    let log = context
        .while_current(|| Ok(unsafe { context.driver.compiler_log(image.as_ptr().cast(), code) }));
    match log {
        Ok(Some(log)) => Error::BadCode(format!("{error}: {log}")),
        _ => error,
    }
}

impl Module {
    pub fn load(backend: Arc<GpuBackend>, image: Image) -> Result<Self> {
        let Image { bytes, object, .. } = image;
        // At least one zero follows, which ends PTX text.
        let mut image = vec![0_u64; bytes.len() / 8 + 1];
        for (word, bytes) in image.iter_mut().zip(bytes.chunks(8)) {
            *word = bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte));
        }
        let context = &backend.context;
        // SAFETY: the parser has checked the image's offsets, and `_image` outlives `loaded`.
        let loaded = context.own(Api::unload_module, |api, module| unsafe {
            api.load_module(module, image.as_ptr().cast())
        });
        let loaded = loaded.map_err(|error| with_compiler_log(error, context, &image))?;
        let printed = variable(&loaded, Printed::SYMBOL)?;
        let has_room = printed.len() == Printed::HEADER_BYTES + Printed::CAPACITY_BYTES;
        Ok(Self {
            loaded,
            _image: image,
            backend,
            header: object.header,
            signatures: object.signatures,
            print_buffer: has_room.then_some(printed.start),
            names: Mutex::default(),
        })
    }

    fn context(&self) -> &Context {
        &self.loaded.context
    }
}

impl PanicReader for Module {
    fn records(&self) -> &Records {
        &self.backend.records
    }

    fn new_room(&self, gate_bytes: usize, pinned_bytes: usize) -> Result<Room> {
        let context = &self.backend.context;
        let pinned = self.backend.pinned_zeros(pinned_bytes)?;
        // SAFETY: the call writes one address.
        let allocate = |api: &Api, address| unsafe { api.allocate(address, gate_bytes) };
        let gates = context.own(Api::free, allocate)?;
        // SAFETY: the memory is pinned and mapped, and the call writes one address.
        let find = |api: &Api, address| unsafe { api.address_on_device(address, pinned.handle, 0) };
        let pinned_on_device = context.get(find)?;
        Ok(Room {
            gates: gates.handle,
            pinned: pinned.handle,
            pinned_on_device,
            _owner: Box::new([gates, pinned]),
        })
    }

    fn describe_panic(&self, code: u32, values: &[u8]) -> Error {
        // SAFETY: the driver has just given the range, which is constant.
        let lists = variable(&self.loaded, PanicSites::SYMBOL)
            .and_then(|range| unsafe { self.download(range) });
        match lists {
            Ok(lists) => panic_error(&lists, &lock(&self.names), code, values),
            Err(error) => error,
        }
    }
}

impl PrintBuffer for Module {
    fn print_buffer(&self) -> Option<Address> {
        self.print_buffer
    }

    fn device_id(&self) -> String {
        self.context().driver.device_id(self.context().ordinal)
    }

    unsafe fn download(&self, range: Range<Address>) -> Result<Vec<u8>> {
        let mut bytes = vec![0_u8; range.len()];
        let to = bytes.as_mut_ptr().expose_provenance();
        // SAFETY: both ranges have this length. Both drivers end a copy to memory that is not pinned within the call.
        let copy = |queue: &GpuQueue| unsafe { queue.copy(&Route::Down, to, range) };
        self.backend.run_errand(copy)?;
        Ok(bytes)
    }

    unsafe fn clear(&self, range: Range<Address>) -> Result<()> {
        // SAFETY: the range is in the module's buffer, which no kernel is using.
        self.backend
            .run_errand(|queue| unsafe { queue.zero(range) })
    }
}

impl Code for Module {
    fn function(&self, kernel: &'static Kernel) -> Result<Option<Function>> {
        let Some(name_in_code) = names::name_in(&self.signatures, kernel) else {
            return Ok(None);
        };
        let symbol = self.header.kernel_symbol(&name_in_code);
        let symbol = CString::new(symbol).expect("an identifier holds no NUL");
        let context = self.context();
        // SAFETY: the module is loaded.
        let handle = context.get(|api, function| unsafe {
            api.function(function, self.loaded.handle, symbol.as_ptr())
        })?;
        if kernel.shape.has_barrier() && self.backend.shared_bytes > MAX_DECLARED_SHARED_BYTES {
            let room = self.backend.shared_bytes - kernel.shape.declared_shared_bytes();
            // SAFETY: the call above has found the function.
            let allow = || unsafe { context.driver.allow_shared_memory(handle, room) };
            context.while_current(allow)?;
        }
        lock(&self.names).insert(name_in_code, kernel.name);
        Ok(Some(Function(handle)))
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
        let mut blocks = 0;
        // SAFETY: the function is loaded, and the call writes one integer.
        self.context().call(|api| unsafe {
            api.blocks_per_unit(&mut blocks, function.0, threads as c_int, shared_bytes)
        })?;
        Ok(blocks as usize)
    }

    fn can_print(&self) -> bool {
        self.print_buffer.is_some()
    }

    fn has_printed(&self) -> Result<bool> {
        self.has_lines()
    }

    unsafe fn show_printed(&self) -> Result<()> {
        // SAFETY: none of the module's kernels is running or queued, so no thread is writing a line.
        unsafe { self.show_and_forget_lines() }
    }
}
