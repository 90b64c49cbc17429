//! A code object loaded on one GPU.

use std::alloc::Layout;
use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use fatbin_device::__private::{Kernel, PanicRecord};
use fatbin_format::Signature;
use fatbin_format::code_object::{CodeObject, DESCRIBE_PANIC};

use super::context::Owned;
use super::panics::Panics;
use super::queue::GpuQueue;
use super::{Api, Context, Handle, OUT_OF_MEMORY, text_of};
use crate::backend::{Address, Backend, Contents, Queue};
use crate::{Error, RawDevice, Result};

pub struct Module {
    loaded: Owned,
    /// HIP does not copy the image, wants it aligned, and reopens the file if it is in a mapping of one.
    _image: Vec<u64>,
    signatures: BTreeMap<String, Signature>,
    panic_record: Address,
    /// Held during every launch, so that nothing starts while a panic is being collected.
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// By the address of the kernel's description.
    functions: BTreeMap<usize, Function>,
    /// The panic handler cannot tell which kernel it is in, but it can read the launch's shared memory size.
    /// So each kernel gets a size of its own, a few bytes above its need.
    badges: HashMap<u32, &'static str>,
    pub panics: Panics,
}

#[derive(Clone, Copy)]
pub(super) struct Function {
    pub handle: Handle,
    pub shared_bytes: u32,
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
        let mut record_bytes = 0;
        // SAFETY: the module is loaded, and the name ends with a NUL.
        let panic_record = context.get(|api, address| unsafe {
            api.global(
                address,
                &mut record_bytes,
                loaded.handle,
                c"fatbin_panic".as_ptr(),
            )
        })?;
        if record_bytes != size_of::<PanicRecord>() {
            return Err(Error::BadCode(
                "it was built with another release of fatbin".into(),
            ));
        }
        Ok(Self {
            loaded,
            _image: image,
            signatures: object.signatures,
            panic_record,
            state: Mutex::default(),
        })
    }

    pub(super) fn context(&self) -> &Arc<Context> {
        &self.loaded.context
    }

    pub(super) fn function(&self, state: &mut State, kernel: &'static Kernel) -> Result<Function> {
        let key = std::ptr::from_ref(kernel).addr();
        if let Some(&function) = state.functions.get(&key) {
            return Ok(function);
        }
        if self.signatures.get(kernel.name).map(Signature::as_bytes) != Some(kernel.signature) {
            let remedy =
                "kernels must be in the crate that targets.toml names, or in one that it uses";
            return Err(Error::BadCode(format!(
                "the GPU code lacks this program's kernel `{}`: {remedy}",
                kernel.name
            )));
        }
        let handle = self.look_up(kernel.name)?;
        let mut shared_bytes = kernel.shared_bytes as u32;
        while state.badges.contains_key(&shared_bytes) {
            shared_bytes += 1;
        }
        state.badges.insert(shared_bytes, kernel.name);
        Ok(*state.functions.entry(key).or_insert(Function {
            handle,
            shared_bytes,
        }))
    }

    fn look_up(&self, name: &str) -> Result<Handle> {
        let name = CString::new(name).expect("an identifier holds no NUL");
        // SAFETY: the module is loaded.
        self.context().get(|api, function| unsafe {
            api.function(function, self.loaded.handle, name.as_ptr())
        })
    }

    /// Moves a panic, if the device has recorded one, into `state`, and clears the record.
    pub(super) fn collect_panic(&self, state: &mut State, queue: &GpuQueue) -> Result<()> {
        let (context, stream) = (self.context(), queue.raw().addr());
        let mut record = PanicRecord::empty();
        let download = |record: &mut PanicRecord| {
            // SAFETY: both records have this size, and any bytes are a valid one.
            context.call(|api| unsafe {
                api.download(
                    std::ptr::from_mut(record).cast(),
                    self.panic_record,
                    size_of::<PanicRecord>(),
                )
            })
        };
        // SAFETY: `state` lists live streams, the caller's among them.
        let wait = |stream| context.call(|api| unsafe { api.wait_for_stream(stream) });

        download(&mut record)?;
        if record.location.get_mut().is_null() {
            return Ok(());
        }
        state.panics.streams().try_for_each(wait)?;
        let (describe, none) = (self.look_up(DESCRIBE_PANIC)?, std::ptr::null_mut());
        // SAFETY: that kernel takes no arguments, and nothing else is running.
        context
            .call(|api| unsafe { api.launch(describe, 1, 1, 1, 1, 1, 1, 0, stream, none, none) })?;
        wait(stream)?;
        download(&mut record)?;
        state.panics.note_panic(Error::KernelPanic {
            kernel: state.badges.get(&record.badge).copied().unwrap_or("?"),
            file: text_of(&record.file),
            line: record.line,
            column: record.column,
            message: None,
        });
        // SAFETY: the range is the record, and nothing else is running.
        unsafe { queue.zero(self.panic_record, size_of::<PanicRecord>())? };
        wait(stream)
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
