//! A code object loaded on one GPU.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex};

use fatbin_device::__private::Kernel;
use fatbin_format::code_object::{CodeObject, Header};
use fatbin_format::{PanicSite, PanicSites, Signature};

use super::context::Owned;
use super::panics::Panics;
use super::queue::GpuQueue;
use super::{Api, Context, Handle, OUT_OF_MEMORY};
use crate::backend::{Address, Backend, Contents, Queue};
use crate::{Error, RawDevice, Result};

pub struct Module {
    loaded: Owned,
    /// HIP does not copy the image, wants it aligned, and reopens the file if it is in a mapping of one.
    _image: Vec<u64>,
    header: Header,
    signatures: BTreeMap<String, Signature>,
    /// A `u32` on the device: see [`PanicSites`].
    panic_record: Address,
    /// Held during every launch, so that nothing starts while a panic is being collected.
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// By the address of the kernel's description.
    functions: BTreeMap<usize, Function>,
    pub panics: Panics,
}

struct Function {
    handle: Handle,
    name: &'static str,
}

/// Where a variable of the module is on the device.
struct Variable {
    address: Address,
    bytes: usize,
}

impl Variable {
    fn find(module: &Owned, name: &CStr) -> Result<Self> {
        let mut bytes = 0;
        // SAFETY: the module is loaded, and the name ends with a NUL.
        let address = module.context.get(|api, address| unsafe {
            api.global(address, &mut bytes, module.handle, name.as_ptr())
        })?;
        Ok(Self { address, bytes })
    }
}

impl Module {
    /// `object` is what `bytes` parse as.
    pub fn load(context: &Arc<Context>, bytes: &[u8], object: CodeObject) -> Result<Self> {
        // At least one zero follows, which ends PTX text.
        let mut image = vec![0_u64; bytes.len() / 8 + 1];
        for (word, bytes) in image.iter_mut().zip(bytes.chunks(8)) {
            *word = bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte));
        }
        // SAFETY: the parser has checked the image's offsets, and `_image` outlives `loaded`.
        let loaded = context.own(Api::unload_module, |api, module| unsafe {
            api.load_module(module, image.as_ptr().cast())
        })?;
        let record = Variable::find(&loaded, PanicSites::RECORD)?;
        if record.bytes != size_of::<u32>() {
            return Err(Error::BadCode(
                "it was built with another release of fatbin".into(),
            ));
        }
        Ok(Self {
            loaded,
            _image: image,
            header: object.header,
            signatures: object.signatures,
            panic_record: record.address,
            state: Mutex::default(),
        })
    }

    pub(super) fn context(&self) -> &Arc<Context> {
        &self.loaded.context
    }

    pub(super) fn function(&self, state: &mut State, kernel: &'static Kernel) -> Result<Handle> {
        let key = std::ptr::from_ref(kernel).addr();
        if let Some(function) = state.functions.get(&key) {
            return Ok(function.handle);
        }
        if self.signatures.get(kernel.name).map(Signature::as_bytes) != Some(kernel.signature) {
            let remedy =
                "kernels must be in the crate that targets.toml names, or in one that it uses";
            return Err(Error::BadCode(format!(
                "the GPU code lacks this program's kernel `{}`: {remedy}",
                kernel.name
            )));
        }
        let name = kernel.name;
        let symbol = self.header.kernel_symbol(name);
        let symbol = CString::new(symbol).expect("an identifier holds no NUL");
        // SAFETY: the module is loaded.
        let handle = self.context().get(|api, function| unsafe {
            api.function(function, self.loaded.handle, symbol.as_ptr())
        })?;
        state.functions.insert(key, Function { handle, name });
        Ok(handle)
    }

    /// Moves a panic, if the device has recorded one, into `state`, and clears the record.
    pub(super) fn collect_panic(&self, state: &mut State, queue: &GpuQueue) -> Result<()> {
        let mut record = [0; size_of::<u32>()];
        // SAFETY: `load` has checked the record's size.
        unsafe { self.download(&mut record, self.panic_record)? };
        let code = u32::from_le_bytes(record);
        if code == 0 {
            return Ok(());
        }
        // Threads of any stream may have ended early on seeing the record.
        for stream in state.panics.streams() {
            let context = self.context();
            // SAFETY: `state` lists live streams.
            context.call(|api| unsafe { api.wait_for_stream(stream) })?;
        }
        let panic = self.describe_panic(code, state)?;
        state.panics.note_panic(panic);
        // SAFETY: the range is the record, and nothing else is running.
        unsafe { queue.zero(self.panic_record, record.len())? };
        queue.drain()
    }

    fn describe_panic(&self, code: u32, state: &State) -> Result<Error> {
        let list = Variable::find(&self.loaded, PanicSites::SYMBOL)?;
        let mut bytes = vec![0; list.bytes];
        // SAFETY: the driver has just given this range.
        unsafe { self.download(&mut bytes, list.address)? };
        let sites = PanicSites::parse(&bytes).unwrap_or_default();
        // Only a stray write, by unsafe code, leaves a code that is not listed.
        let site = sites.look_up(code).unwrap_or(PanicSite::UNKNOWN);
        let mut launched = state.functions.values().map(|function| function.name);
        let kernel = launched.find(|&name| name == site.kernel);
        Ok(Error::KernelPanic {
            kernel: kernel.unwrap_or(PanicSite::UNKNOWN.kernel),
            file: site.file.to_owned(),
            line: site.line,
            column: site.column,
            message: None,
        })
    }

    /// # Safety
    /// The device has as many bytes at `from`.
    unsafe fn download(&self, to: &mut [u8], from: Address) -> Result<()> {
        let len = to.len();
        // SAFETY: both ranges have this length.
        self.context()
            .call(|api| unsafe { api.download(to.as_mut_ptr(), from, len) })
    }
}

impl Backend for Module {
    fn allocate(&self, layout: Layout, contents: Contents, queue: &dyn Queue) -> Result<Address> {
        let (context, bytes) = (self.context(), layout.size());
        // SAFETY: the call writes one address.
        let address = match context.get(|api, address| unsafe { api.allocate(address, bytes) }) {
            Err(Error::Driver {
                code: OUT_OF_MEMORY,
                ..
            }) => Err(Error::OutOfMemory {
                device: context.driver.device_id(context.ordinal),
                bytes,
            }),
            other => other,
        }?;
        if contents == Contents::Zeros {
            // SAFETY: the range is the new allocation, which nothing uses once zeroing it has failed.
            unsafe {
                queue
                    .zero(address, bytes)
                    .inspect_err(|_| self.free(address, layout))?
            };
        }
        Ok(address)
    }

    unsafe fn free(&self, address: Address, _: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.context().release(Api::free, address) }
    }

    fn new_queue(self: Arc<Self>) -> Result<Arc<dyn Queue>> {
        Ok(Arc::new(GpuQueue::new(self)?))
    }

    fn raw(&self) -> RawDevice {
        let context = self.context();
        context.driver.raw(context.ordinal, context.handle)
    }
}
