//! Checks a launch against the code's own metadata, and runs it.

use fatbin_device::__private::{Geometry, kernels};

use crate::machine::{Machine, Outcome, Thing, Vendor, require};
use crate::panics;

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
    let (module, name) = machine.functions[function - 1].clone();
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
    require(shared_bytes == 0, "shared memory beyond the code's own")?;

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
    let name = name.trim_end_matches('$');
    let kernel = kernels()
        .into_iter()
        .find(|kernel| kernel.name == name)
        .expect("a kernel that is linked in");
    let needed = [0, 1, 2].map(|axis| geometry.part_threads[axis].div_ceil(block[axis]));
    require(
        geometry.block_size == block && needed == blocks,
        "the launch and its words disagree",
    )?;

    machine.enqueue(stream, move |machine, device| {
        for pointer in pointers
            .iter()
            .map(|offset| offset / 8)
            .filter(|&word| words[word + 1] > 0)
        {
            machine.range(
                Some(device),
                words[pointer] as usize,
                words[pointer + 1] as usize,
            )?;
        }
        let all = 0..blocks.iter().map(|&count| count as usize).product();
        let run = || unsafe { (kernel.run_blocks)(kernel, words.as_ptr(), all) };
        let Some(site) = panics::site_of(run) else {
            return Ok(());
        };
        let code = panics::code_of(
            &site,
            kernel.name,
            machine.variable(module, "fatbin_panic_sites")?,
        );
        require(code.is_some(), "the GPU code lacks the place of a panic")?;
        let record = machine.variable(module, "fatbin_panic")?;
        if record == [0; 4] {
            record.copy_from_slice(&code.unwrap().to_le_bytes());
        }
        Ok(())
    })
}
