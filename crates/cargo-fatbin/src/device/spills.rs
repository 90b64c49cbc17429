//! Warns of kernels that have run out of registers.
//!
//! Only AMD's code shows that. On NVIDIA it is the driver that allots registers, on the user's machine.

use std::collections::BTreeMap;

use fatbin_codegen::Object;
use fatbin_format::TargetId;
use fatbin_format::code_object::Kernel;

use crate::output::warn;

/// Up to this size of block, a thread may have all the registers that it can name.
const SMALL_BLOCK: u32 = 256;

/// One warning for each kernel, however many targets it spills on.
pub fn warn_of(objects: &[Object]) {
    let mut by_kernel: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for Object { parsed, .. } in objects {
        for kernel in parsed.user_kernels().filter(|kernel| spills(kernel)) {
            let spills = by_kernel.entry(&kernel.name).or_default();
            spills.push((&parsed.header.target, kernel));
        }
    }
    for spills in by_kernel.values() {
        let worst = spills
            .iter()
            .max_by_key(|(_, kernel)| kernel.spilled_registers);
        if let Some((target, kernel)) = worst {
            warn(describe(kernel, target, spills.len() - 1));
        }
    }
}

/// The Instinct cards first spill to their matrix registers, which costs little.
fn spills(kernel: &Kernel) -> bool {
    kernel.spilled_registers > Some(0) && kernel.scratch_bytes > Some(0)
}

fn describe(kernel: &Kernel, target: &TargetId, further_targets: usize) -> String {
    let name = &kernel.name;
    let registers = kernel.spilled_registers.unwrap_or(0);
    let elsewhere = match further_targets {
        0 => String::new(),
        1 => " and spills on 1 more target".into(),
        count => format!(" and spills on {count} more targets"),
    };
    let remedy = if kernel.max_block_threads > SMALL_BLOCK {
        format!("give each thread more of them with `#[kernel(max_block_threads = {SMALL_BLOCK})]`")
    } else {
        "keep fewer values alive at once, with smaller tiles, or by keeping some in `Shared`".into()
    };
    format!(
        "kernel `{name}` spills {registers} registers to memory on {target}{elsewhere}, which is slow: {remedy}; \
         `cargo fatbin asm {target} '{name}'` shows where"
    )
}
