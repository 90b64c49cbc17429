//! Checks a launch against the code's own metadata, and runs it.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::Once;

use fatbin_device::__private::{Geometry, PanicRecord, kernels};

use crate::machine::{Machine, Outcome, Thing, Vendor, require};

type Site = &'static Location<'static>;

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
    if name == "fatbin_describe_panic" {
        return machine.enqueue(stream, move |machine, _| {
            machine.panic_record(module).describe();
            Ok(())
        });
    }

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
    let kernel = kernels()
        .into_iter()
        .find(|kernel| kernel.name == name)
        .expect("a kernel that is linked in");
    let needed = [0, 1, 2].map(|axis| geometry.part_threads[axis].div_ceil(block[axis]));
    require(
        geometry.block_size == block
            && needed == blocks
            && shared_bytes as usize >= kernel.shared_bytes,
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
        let site = panic_site(|| unsafe { (kernel.run_blocks)(kernel, words.as_ptr(), all) });
        if let Some(site) = site {
            unsafe { PanicRecord::note(machine.panic_record(module), site, shared_bytes) };
        }
        Ok(())
    })
}

/// Where `run` panicked, if it did.
fn panic_site(run: impl FnOnce()) -> Option<Site> {
    thread_local!(static SITE: RefCell<Option<Site>> = RefCell::default());
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|info| {
            // The name of a panic's file is in static memory.
            let keep = |at: &Location| unsafe { &*Box::into_raw(Box::new(*at)).cast() };
            SITE.set(info.location().map(keep))
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(run))
        .err()
        .and_then(|_| SITE.take())
}
