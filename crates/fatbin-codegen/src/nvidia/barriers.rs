//! Uses the aligned barrier wherever all of a block's threads are sure to reach it together.
//!
//! Elsewhere that form is undefined, so safe code cannot begin with it. But around the other, NVIDIA's
//! compiler makes a second copy of the code for waves that have drifted apart, which costs registers.
//! See <https://docs.nvidia.com/cuda/parallel-thread-execution/#parallel-synchronization-and-communication-instructions-bar>.

use std::collections::HashMap;

use crate::backend::Dialect;
use crate::divergence::divergent_blocks;
use crate::llvm::{Instruction, Module};

const ALIGNED_BARRIER: &str = "llvm.nvvm.barrier.cta.sync.aligned.all";
const BLOCK_ID_PREFIX: &str = "llvm.nvvm.read.ptx.sreg.ctaid.";

pub fn align(module: &Module, dialect: &Dialect) {
    let mut divergent_by_kernel = HashMap::new();
    for barrier in module.calls_to(dialect.barrier) {
        // Every barrier has been inlined into its kernel.
        let kernel = barrier.block().function();
        let divergent = divergent_by_kernel
            .entry(kernel)
            .or_insert_with(|| divergent_blocks(kernel, differs_between_threads));
        if !divergent.contains(&barrier.block()) {
            let aligned = module.declare(ALIGNED_BARRIER, barrier.called_type());
            barrier.replace_with_call(aligned, &barrier.arguments());
        }
    }
}

fn differs_between_threads(call: Instruction) -> bool {
    let Some(intrinsic) = call.callee().filter(|callee| callee.belongs_to_llvm()) else {
        return true;
    };
    let name = intrinsic.name();
    if name.starts_with("llvm.nvvm.") {
        return !name.starts_with(BLOCK_ID_PREFIX);
    }
    // LLVM's own arithmetic has this mark, and nothing that reads memory or a clock does.
    !intrinsic.has_flag("speculatable")
}
