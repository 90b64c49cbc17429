//! Checks a launch against the code's own metadata, and runs it.

use fatbin_device::__private::{Geometry, Kernel, kernels};
use fatbin_format::Signature;
use fatbin_format::code_object::names;

use crate::codes::Outcome;
use crate::log::require;
use crate::machine::{Machine, Thing};
use crate::memory::Place;
use crate::setup::Vendor;
use crate::{panics, printing};

const WORD_BYTES: usize = size_of::<u64>();
const MAX_BLOCK_THREADS: u32 = 1024;
const MAX_BLOCKS_ALONG_Y_AND_Z: u32 = 65_535;
/// What CUDA allows a kernel until it is asked for more.
const USUAL_SHARED_BYTES: usize = 48 << 10;
/// A buffer that takes no bytes has its alignment for an address.
const MAX_ALIGNMENT: usize = 256;

/// The sizes that a launch is given.
pub struct Launch {
    pub blocks: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

/// The list by which a launch gives its arguments as one buffer. Each value follows a number that says what it is.
#[repr(C)]
pub struct Extra {
    buffer_tag: usize,
    buffer: *const u64,
    size_tag: usize,
    size: *const usize,
    end_tag: usize,
}

/// A launch that waits in a stream.
struct Queued {
    module: usize,
    name: String,
    kernel: &'static Kernel,
    words: Vec<u64>,
    /// Which of the words are addresses. A length follows each.
    pointers: Vec<usize>,
    panic_gate: usize,
    blocks: usize,
    shared_bytes: usize,
}

/// # Safety
/// `extra` points to a buffer and its size, which hold a [`Geometry`] and then valid arguments of the kernel.
pub unsafe fn launch(
    machine: &mut Machine,
    function: usize,
    launch: Launch,
    stream: usize,
    extra: &Extra,
) -> Outcome {
    let function = machine.function(function).clone();
    let Thing::Module(module) = machine.get(function.module)? else {
        unreachable!()
    };
    let arguments = module.code.kernels[&function.name].clone();
    launch.check_size()?;
    // SAFETY: `extra` points to a buffer and its size.
    let words = unsafe { extra.words(machine.vendor, arguments.bytes)? };
    // SAFETY: the words begin with a geometry.
    let geometry = unsafe { words.as_ptr().cast::<Geometry>().read() };

    // PTX has this mark on a name that it reserves.
    let name = names::demangle(function.name.trim_end_matches('$'));
    let kernel = linked_kernel(&name);
    let shared_bytes = launch.all_shared_bytes(kernel, function.allowed_shared_bytes)?;
    launch.check_against(&geometry)?;

    let offsets = arguments.pointer_offsets.iter();
    let queued = Queued {
        module: function.module,
        name,
        kernel,
        words,
        pointers: offsets.map(|offset| offset / WORD_BYTES).collect(),
        panic_gate: geometry.panic_gate,
        blocks: launch.blocks.iter().map(|&count| count as usize).product(),
        shared_bytes,
    };
    machine.enqueue(stream, move |machine, device| queued.run(machine, device))
}

fn linked_kernel(name: &String) -> &'static Kernel {
    let may_have_name = |kernel: &&Kernel| {
        let signature = Signature::parse(kernel.signature).unwrap();
        names::choices(kernel.module, kernel.name, &signature).contains(name)
    };
    let kernel = kernels().into_iter().find(may_have_name);
    kernel.expect("a kernel that is linked in")
}

impl Launch {
    fn check_size(&self) -> Outcome {
        let block_threads: u32 = self.block.iter().product();
        let is_block_right = (1..=MAX_BLOCK_THREADS).contains(&block_threads);
        let is_empty = self.blocks.contains(&0);
        require(is_block_right && !is_empty, "a bad launch size")?;

        let [x, y, z] = self.blocks;
        let x_fits = x.checked_mul(self.block[0]).is_some();
        let others_fit = y.max(z) <= MAX_BLOCKS_ALONG_Y_AND_Z;
        require(x_fits && others_fit, "too many blocks")
    }

    /// What `kernel` declares and what the launch adds, together.
    fn all_shared_bytes(&self, kernel: &Kernel, allowed: Option<usize>) -> Outcome<usize> {
        let declared = kernel.shape.declared_shared_bytes();
        let added = self.shared_bytes as usize;
        let allowed = allowed.unwrap_or(USUAL_SHARED_BYTES - declared);
        require(added <= allowed, "too much shared memory")?;
        let all = declared + added;
        require(all >= kernel.shape.shared_bytes, "too little shared memory")?;
        Ok(all)
    }

    fn check_against(&self, geometry: &Geometry) -> Outcome {
        let blocks_along = |axis: usize| geometry.part_threads[axis].div_ceil(self.block[axis]);
        let needed = [0, 1, 2].map(blocks_along);
        let agree = geometry.block_size == self.block && needed == self.blocks;
        require(agree, "the launch and its words disagree")
    }
}

impl Extra {
    /// A copy of the buffer, which must have `bytes`.
    ///
    /// # Safety
    /// If the tags are right, the pointers are those of a buffer and of its size.
    unsafe fn words(&self, vendor: Vendor, bytes: usize) -> Outcome<Vec<u64>> {
        let expected_tags = match vendor {
            Vendor::Hip => [1, 2, 3],
            Vendor::Cuda => [1, 2, 0],
        };
        let tags = [self.buffer_tag, self.size_tag, self.end_tag];
        require(tags == expected_tags, "a malformed `extra`")?;
        // SAFETY: the tags are right, so this points to a size.
        let size = unsafe { self.size.read() };
        let otherwise = "the argument buffer's size is not the metadata's";
        require(size == bytes, otherwise)?;
        // SAFETY: the buffer has that size.
        let words = unsafe { std::slice::from_raw_parts(self.buffer, size / WORD_BYTES) };
        Ok(words.to_vec())
    }
}

impl Queued {
    fn run(&self, machine: &mut Machine, device: usize) -> Outcome {
        let is_loaded = machine.find(self.module).is_some();
        require(is_loaded, "code was unloaded under a kernel")?;
        self.check_buffers(machine, device)?;
        let gate = panics::Gate::at(machine, Place::Device(device), self.panic_gate)?;

        printing::listen();
        let site = panics::site_of(|| {
            let words = self.words.as_ptr();
            // SAFETY: the words are the kernel's arguments, whose buffers are still there, and the
            // blocks and the shared memory are what they and the kernel need.
            unsafe { (self.kernel.run_blocks)(words, self.shared_bytes, 0..self.blocks) }
        });
        printing::report(machine, self.module)?;
        match site {
            Some(site) => panics::report(machine, self.module, gate, &self.name, &site),
            None => Ok(()),
        }
    }

    fn check_buffers(&self, machine: &Machine, device: usize) -> Outcome {
        for &pointer in &self.pointers {
            let address = self.words[pointer] as usize;
            let len = self.words[pointer + 1] as usize;
            if len == 0 || address <= MAX_ALIGNMENT {
                continue;
            }
            let is_in_reach = machine.is_in_reach(device, address, len);
            require(is_in_reach, "a kernel's buffer is out of its GPU's reach")?;
        }
        Ok(())
    }
}
