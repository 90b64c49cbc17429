//! Checks a launch against the code's own metadata, and runs it.

use fatbin_device::__private::{Geometry, Kernel, kernels};
use fatbin_format::Signature;
use fatbin_format::code_object::names;

use crate::calls::require;
use crate::machine::{Machine, Outcome, Thing, Vendor};
use crate::{panics, printing};

#[derive(Clone)]
pub struct Function {
    pub module: usize,
    pub name: String,
    /// How much a launch may add. Until CUDA is asked, it allows 48 KiB in all.
    pub allowed_shared_bytes: Option<usize>,
}

pub struct Launch {
    pub blocks: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

pub unsafe fn launch(
    machine: &mut Machine,
    function: usize,
    launch: Launch,
    stream: usize,
    extra: *const usize,
) -> Outcome {
    let Launch {
        blocks,
        block,
        shared_bytes,
    } = launch;
    let Function {
        module,
        name,
        allowed_shared_bytes,
    } = machine.functions[function - 1].clone();
    let end = if machine.vendor == Vendor::Hip { 3 } else { 0 };
    let Thing::Module(code, ..) = machine.get(module)? else {
        unreachable!()
    };
    let (pointers, size) = code.kernels[&name].clone();
    require(
        (1..=1024).contains(&block.iter().product::<u32>()) && !blocks.contains(&0),
        "a bad launch size",
    )?;
    require(
        blocks[0].checked_mul(block[0]).is_some() && blocks[1] <= 65_535 && blocks[2] <= 65_535,
        "too many blocks",
    )?;

    let extra = unsafe { extra.cast::<[usize; 5]>().read() };
    require(
        [extra[0], extra[2], extra[4]] == [1, 2, end],
        "a malformed `extra`",
    )?;
    require(
        unsafe { *(extra[3] as *const usize) } == size,
        "the argument buffer's size is not the metadata's",
    )?;
    let words = unsafe { std::slice::from_raw_parts(extra[1] as *const u64, size / 8) }.to_vec();
    let geometry = unsafe { words.as_ptr().cast::<Geometry>().read() };
    // PTX has this mark on a name that it reserves.
    let name = names::demangle(name.trim_end_matches('$'));
    let kernel = kernels()
        .into_iter()
        .find(|kernel| may_be_called(kernel, &name))
        .expect("a kernel that is linked in");
    let declared = kernel.shape.declared_shared_bytes();
    let allowed = allowed_shared_bytes.unwrap_or((48 << 10) - declared);
    require(shared_bytes as usize <= allowed, "too much shared memory")?;
    let shared_bytes = declared + shared_bytes as usize;
    require(
        shared_bytes >= kernel.shape.shared_bytes,
        "too little shared memory",
    )?;
    let needed = [0, 1, 2].map(|axis| geometry.part_threads[axis].div_ceil(block[axis]));
    require(
        geometry.block_size == block && needed == blocks,
        "the launch and its words disagree",
    )?;

    machine.enqueue(stream, move |machine, device| {
        require(
            machine.things.contains_key(&module),
            "code was unloaded under a kernel",
        )?;
        for pointer in pointers
            .iter()
            .map(|offset| offset / 8)
            // A buffer that takes no bytes has its alignment for an address.
            .filter(|&word| words[word + 1] > 0 && words[word] > 256)
        {
            let (address, len) = (words[pointer] as usize, words[pointer + 1] as usize);
            require(
                machine.is_in_reach(device, address, len),
                "a kernel's buffer is out of its GPU's reach",
            )?;
        }
        let gate = machine.range(Some(device), geometry.panic_gate, 16)?;
        let link = unsafe { gate.add(8).cast::<usize>().read() };
        require(
            machine.is_inside(None, link, 1),
            "a gate was not opened before its launch",
        )?;
        let all = 0..blocks.iter().map(|&count| count as usize).product();
        let run = || unsafe { (kernel.run_blocks)(words.as_ptr(), shared_bytes, all) };
        printing::listen();
        let site = panics::site_of(run);
        printing::report(machine, module)?;
        site.map_or(Ok(()), |site| unsafe {
            panics::report(machine, module, gate, &name, &site)
        })
    })
}

fn may_be_called(kernel: &Kernel, name: &String) -> bool {
    let signature = Signature::parse(kernel.signature).unwrap();
    names::choices(kernel.module, kernel.name, &signature).contains(name)
}
