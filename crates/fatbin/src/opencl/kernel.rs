//! One compiled kernel, and its launches.

use std::ffi::CString;
use std::ptr::{self, null, null_mut};
use std::sync::{Arc, Mutex};

use fatbin_device::__private::{Word, set_geometry};
use fatbin_format::code_object::spirv::{Module, Parameter};

use super::api::{self, Api, Handle};
use super::context::{Context, Owned};
use super::program;
use crate::backend::{Address, Function};
use crate::launch::Job;
use crate::messages::Records;
use crate::{Error, Result, lock};

/// A buffer of no bytes has its alignment for an address, which is at most this.
const LAST_MADE_UP_ADDRESS: Address = 256;

pub struct CompiledKernel {
    /// Its arguments are part of it, so one thread at a time may set them and launch it.
    kernel: Mutex<Owned>,
    context: Arc<Context>,
    records: Arc<Records>,
    parameters: Vec<Parameter>,
    /// Whether a block is launched as one row, since only then is it certain which threads share a wave.
    has_flat_blocks: bool,
    statics: Address,
    max_block_threads: usize,
    declared_shared_bytes: usize,
}

impl CompiledKernel {
    /// `name` is the program's for it, and `statics` is the address of those of its archive.
    pub fn new(
        context: &Arc<Context>,
        records: &Arc<Records>,
        module: &Module,
        name: &str,
        statics: Address,
    ) -> Result<Self> {
        let api = context.api();
        let device = context.device.handle;
        let program = program::build(context, &module.bytes, name)?;
        let symbol = CString::new(&*module.symbol).expect("it was read up to its NUL");
        // SAFETY: the program is built, and the handle is a new kernel's, which keeps the program.
        let kernel = unsafe {
            let handle = api.create_kernel(program.handle, symbol.as_ptr())?;
            context.own(handle, Api::release_kernel)
        };
        if let Some(wanted) = module.wave_size {
            check_wave_size(&kernel, wanted, name)?;
        }
        // SAFETY: the kernel is live, and `number` gives the call room for what it writes.
        let max_block_threads = api::number(|room, to, len| unsafe {
            api.kernel_info(
                kernel.handle,
                device,
                api::KERNEL_WORK_GROUP_SIZE,
                room,
                to,
                len,
            )
        })?;
        Ok(Self {
            max_block_threads: max_block_threads as usize,
            declared_shared_bytes: module.declared_shared_bytes(),
            kernel: Mutex::new(kernel),
            context: context.clone(),
            records: records.clone(),
            parameters: module.parameters.clone(),
            has_flat_blocks: module.wave_size.is_some(),
            statics,
        })
    }

    pub fn as_function(&self) -> Function {
        Function(ptr::from_ref(self).expose_provenance())
    }

    /// # Safety
    /// `function` came from [`Self::as_function`], of a kernel that stays where it is for `'a`.
    pub unsafe fn of<'a>(function: Function) -> &'a Self {
        // SAFETY: it is the address of a live kernel.
        unsafe { &*ptr::with_exposed_provenance(function.0) }
    }

    pub fn blocks_per_unit(&self, threads: usize, added_shared_bytes: usize) -> usize {
        let gpu = &self.context.device.gpu;
        if threads > self.max_block_threads {
            return 0;
        }
        let by_threads = gpu.threads_per_unit / threads;
        let by_memory = gpu
            .shared_bytes
            .checked_div(self.declared_shared_bytes + added_shared_bytes);
        by_threads.min(by_memory.unwrap_or(usize::MAX)).max(1)
    }

    /// # Safety
    /// `queue` is a live one of this device, the job is for this kernel, and its buffers are claimed.
    pub unsafe fn launch(&self, queue: Handle, gate: Address, job: &mut Job) -> Result<()> {
        let context = &self.context;
        let block_threads = job.plan.block_threads() as usize;
        if block_threads > self.max_block_threads {
            return Err(Error::InvalidArgument(format!(
                "on {}, a block of kernel `{}` may have {} threads, not {block_threads}: use smaller blocks",
                context.id, job.kernel.name, self.max_block_threads
            )));
        }
        let added_shared_bytes = job.shared_bytes - job.kernel.shape.declared_shared_bytes();
        let kernel = lock(&self.kernel);
        job.plan.for_each_part(|geometry, blocks| {
            let block = match self.has_flat_blocks {
                true => [block_threads, 1, 1],
                false => geometry.block_size.map(|side| side as usize),
            };
            let threads = [0, 1, 2].map(|axis| blocks[axis] as usize * block[axis]);
            set_geometry(job.words, geometry);
            // SAFETY: the words were packed for this kernel, the lock is held, and both arrays have three sizes.
            unsafe {
                let _copy_of_words =
                    self.set_arguments(kernel.handle, job.words, gate, added_shared_bytes)?;
                context.api().launch(
                    queue,
                    kernel.handle,
                    3,
                    0,
                    threads.as_ptr(),
                    block.as_ptr(),
                    0,
                    null(),
                    null_mut(),
                )
            }
        })
    }

    /// Gives the buffer that it has made, if any, which must be kept until the launch is queued.
    ///
    /// # Safety
    /// `kernel` is this one's handle, its lock is held, and `words` were packed for it.
    unsafe fn set_arguments(
        &self,
        kernel: Handle,
        words: &[Word],
        gate: Address,
        added_shared_bytes: usize,
    ) -> Result<Option<Owned>> {
        let context = &self.context;
        let api = context.api();
        let memory = context.memory_api();
        let mut copy_of_words = None;
        for (index, &parameter) in (0..).zip(&self.parameters) {
            // SAFETY: each value has the size that is given for it, and is what the module has declared there. The
            // two words of a buffer are numbers.
            unsafe {
                match parameter {
                    Parameter::Value(position) => {
                        api.set_argument(kernel, index, 8, words[position].as_ptr().cast())
                    }
                    Parameter::Buffer(position) => {
                        let address = words[position].assume_init() as usize;
                        let len = words[position + 1].assume_init() as usize;
                        memory.set_address(kernel, index, self.known_to_driver(address, len))
                    }
                    Parameter::Words => {
                        let flags = api::MEM_READ_ONLY | api::MEM_COPY_HOST_PTR;
                        let buffer = api.create_buffer(
                            context.handle,
                            flags,
                            size_of_val(words),
                            words.as_ptr().cast(),
                        )?;
                        copy_of_words = Some(context.own(buffer, Api::release_buffer));
                        api.set_argument(
                            kernel,
                            index,
                            size_of_val(&buffer),
                            (&raw const buffer).cast(),
                        )
                    }
                    Parameter::Gate => memory.set_address(kernel, index, gate),
                    Parameter::Report => {
                        memory.set_address(kernel, index, self.records.report_behind(gate))
                    }
                    Parameter::Statics => memory.set_address(kernel, index, self.statics),
                    // OpenCL takes no size of zero.
                    Parameter::Shared { bytes, .. } => {
                        api.set_argument(kernel, index, bytes.max(1), null())
                    }
                    Parameter::AddedShared => {
                        api.set_argument(kernel, index, added_shared_bytes.max(1), null())
                    }
                }?;
            }
        }
        Ok(copy_of_words)
    }

    /// A driver refuses an address that is in none of its memory, and a kernel's slice must not be null.
    fn known_to_driver(&self, address: Address, len: usize) -> Address {
        let has_no_bytes = len == 0 || address <= LAST_MADE_UP_ADDRESS;
        if has_no_bytes { self.statics } else { address }
    }
}

/// Intel's runtime for the CPU makes waves by vectorising. Where it cannot, it runs waves of one lane without a word.
fn check_wave_size(kernel: &Owned, wanted: u32, name: &str) -> Result<()> {
    let context = &kernel.context;
    let device = context.device.handle;
    let which = api::KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE;
    let block = [wanted as usize, 1, 1];
    // SAFETY: the kernel is live, the block has so many bytes, and `number` gives the call room for what it writes.
    let lanes = api::number(|room, to, len| unsafe {
        context.api().wave_info(
            kernel.handle,
            device,
            which,
            size_of_val(&block),
            block.as_ptr(),
            room,
            to,
            len,
        )
    })?;
    if lanes == u64::from(wanted) {
        return Ok(());
    }
    Err(Error::BadCode(format!(
        "{} has compiled kernel `{name}` for waves of {lanes} lanes, not {wanted}: simplify the kernel's loops, or use another device",
        context.id
    )))
}
