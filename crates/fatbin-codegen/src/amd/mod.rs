//! AMD: an ELF code object, as <https://llvm.org/docs/AMDGPUUsage.html> describes it.

mod atomics;
mod exits;
mod link;
mod primitives;
mod rounding;
mod stack;
mod votes;

use std::ffi::CStr;
use std::path::Path;

use fatbin_format::Vendor;
use fatbin_format::code_object::Format;

use crate::backend::{Backend, Dialect, Ending, LlvmBackend};
use crate::emit;
use crate::fault::{Error, Fault};
use crate::llvm::{Function, Module, Output, Processor};
use crate::target::{Kernels, Target};
use crate::tools::Tools;

pub const DIALECT: Dialect = Dialect {
    kernel_convention: 91,
    block_scope: "workgroup",
    device_scope: "agent",
    barrier: "llvm.amdgcn.s.barrier",
    is_on_stack: "llvm.amdgcn.is.private",
    primitives: primitives::for_all_targets,
    ending: Ending::Instruction("s_endpgm"),
};

pub struct Amd;

impl Backend for Amd {
    fn rustc_flags(
        &self,
        _: &[&Target],
        line_tables: bool,
        _: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        // rustc insists on a processor. It leaves no trace but an attribute, which is removed.
        let mut flags = vec!["-Ctarget-cpu=gfx900".to_owned()];
        if line_tables {
            flags.push("-Cdebuginfo=line-tables-only".into());
        }
        flags
    }

    fn llvm_options(&self) -> &'static [&'static CStr] {
        &[
            // Local arrays must not take shared memory, of which a kernel's author has counted every byte.
            c"--disable-promote-alloca-to-lds",
            // This pass, for gfx9 and gfx10, folds `sign_extend(byte) & 0xff` into an operand that it then sign-extends.
            // With it, the self-test's `integers_i8` has `v_and_b32_sdwa` with `sext` on gfx9, and `0 ^ -128` gives 0xff80.
            c"--amdgpu-sdwa-peephole=false",
        ]
    }

    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn limit_block(&self, entry_point: Function, threads: u32) {
        entry_point.set_text("amdgpu-flat-work-group-size", &format!("1,{threads}"));
    }

    fn emit(
        &self,
        module: Module,
        kernels: &Kernels,
        target: &Target,
        as_text: bool,
    ) -> Result<Vec<u8>, Fault> {
        emit::run(module, kernels, target, self, as_text)
    }

    fn is_text(&self) -> bool {
        false
    }

    fn bounds_in_text(&self, symbol: &str) -> (String, &'static str) {
        (format!("{symbol}:"), "\t.end_amdhsa_kernel")
    }

    fn link(&self, file: &Path, tools: &Tools) -> Result<Vec<u8>, Error> {
        link::code_object(file, tools)
    }
}

impl LlvmBackend for Amd {
    fn processor(&self, target: &Target) -> Processor {
        let mut features = vec![format!("+wavefrontsize{}", target.wave_size)];
        for (feature, is_on) in target.id().stated_features() {
            let sign = if is_on { '+' } else { '-' };
            features.push(format!("{sign}{}", feature.name()));
        }
        Processor {
            back_end: "AMDGPU",
            triple: Vendor::Amd.triple(),
            name: target.id().processor().to_owned(),
            features: features.join(","),
            output: Output::Object,
        }
    }

    fn primitives_for(&self, target: &Target) -> String {
        primitives::for_target(target)
    }

    fn configure(&self, module: &Module, target: &Target) {
        if let Format::CodeObject(version) = target.header.format {
            module.set_flag("amdhsa_code_object_version", 100 * u32::from(version));
        }
    }

    fn legalise(&self, module: &Module, target: &Target) -> Result<(), Fault> {
        atomics::allow_native_instructions(module);
        rounding::keep_before_narrowing(module);
        for function in module.defined_functions() {
            votes::put_before_checks(module, function, target);
            exits::make_immediate(function, &DIALECT);
        }
        Ok(())
    }

    fn last_passes(&self) -> &'static str {
        // Finds the ids and hidden arguments that a kernel does not need. In the optimiser's own
        // pipeline it had to assume that the panic's report needs them all.
        "amdgpu-attributor"
    }

    fn explain(&self, error: String) -> Fault {
        stack::too_large(&error).unwrap_or(Fault::Llvm(error))
    }
}
