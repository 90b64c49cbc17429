//! Lets the back end use the hardware's atomics.
//!
//! Unless it is told otherwise it must allow for memory across PCIe, where most atomics do not work,
//! and falls back to compare-and-swap loops. A kernel's buffers are all in the device's own memory.
//! See <https://llvm.org/docs/AMDGPUUsage.html#llvm-ir-metadata>.

use crate::llvm::{Module, Opcode};

pub fn allow_native_instructions(module: &Module) {
    for instruction in module.instructions() {
        // The system's scope, which has no name, is for memory that may well be elsewhere.
        if instruction.opcode() == Opcode::AtomicUpdate && !instruction.has_scope("") {
            instruction.mark("amdgpu.no.fine.grained.memory");
            instruction.mark("amdgpu.no.remote.memory");
            // Some processors' `f32` addition flushes subnormals, which `fetch_add` documents.
            instruction.mark("amdgpu.ignore.denormal.mode");
        }
    }
}
