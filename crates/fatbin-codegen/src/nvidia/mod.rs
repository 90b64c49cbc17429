//! NVIDIA: [PTX](https://docs.nvidia.com/cuda/parallel-thread-execution/), which the driver compiles.

mod accumulators;
mod assembly;
mod atomics;
mod barriers;
mod link;
mod primitives;
mod stack;

use std::path::Path;

use fatbin_format::code_object::Format;
use fatbin_format::{Vendor, Version};

use crate::backend::{Backend, Dialect, Ending, LlvmBackend};
use crate::emit;
use crate::fault::{Error, Fault};
use crate::llvm::{Function, Module, Output, Processor};
use crate::target::{Kernels, Target};
use crate::tools::Tools;

const DIALECT: Dialect = Dialect {
    kernel_convention: 71,
    block_scope: "block",
    device_scope: "device",
    barrier: "llvm.nvvm.barrier.cta.sync.all",
    is_on_stack: "llvm.nvvm.isspacep.local",
    primitives: primitives::for_all_targets,
    ending: Ending::Instruction("exit;"),
};

/// The oldest processor that every supported rustc takes.
const ALWAYS_ACCEPTED: &str = "sm_70";

pub struct Nvidia;

impl Backend for Nvidia {
    fn rustc_flags(
        &self,
        targets: &[&Target],
        line_tables: bool,
        accepts: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        // The lowest, so that `cfg(target_feature)` promises nothing that one of the targets lacks.
        let lowest = targets.iter().min_by_key(|target| target.id().sm());
        let name = lowest.map(|target| target.id().processor());
        let name = name.filter(|name| accepts(name)).unwrap_or(ALWAYS_ACCEPTED);
        let mut flags = vec![format!("-Ctarget-cpu={name}")];
        if line_tables {
            // Full tables would mark the PTX as `debug`, which the driver does not optimise.
            flags.push("-Cdebuginfo=line-directives-only".into());
        }
        flags
    }

    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    /// Without a limit the driver may give a thread so many registers that such a block cannot start.
    fn limit_block(&self, entry_point: Function, threads: u32) {
        entry_point.set_text("nvvm.maxntid", &threads.to_string());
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
        true
    }

    fn bounds_in_text(&self, symbol: &str) -> (String, &'static str) {
        (format!(".visible .entry {symbol}("), "}")
    }

    fn link(&self, file: &Path, _: &Tools) -> Result<Vec<u8>, Error> {
        let ptx = std::fs::read_to_string(file)?;
        assembly::check(&ptx).map_err(Error::refused)?;
        Ok(link::without_faulty_instructions(&ptx).into_bytes())
    }
}

impl LlvmBackend for Nvidia {
    fn processor(&self, target: &Target) -> Processor {
        let features = match target.header.format {
            Format::Ptx(Version(major, minor)) => format!("+ptx{major}{minor}"),
            Format::CodeObject(_) | Format::Spirv(_) => String::new(),
        };
        Processor {
            back_end: "NVPTX",
            triple: Vendor::Nvidia.triple(),
            name: target.id().processor().to_owned(),
            features,
            output: Output::Assembly,
        }
    }

    fn primitives_for(&self, target: &Target) -> String {
        primitives::for_target(target)
    }

    fn configure(&self, _: &Module, _: &Target) {}

    fn legalise(&self, module: &Module, target: &Target) -> Result<(), Fault> {
        atomics::keep_orderings(module, target);
        barriers::align(module, &DIALECT);
        for function in module.defined_functions() {
            accumulators::copy_after_loops(module, function);
        }
        stack::check(module)
    }

    fn last_passes(&self) -> &'static str {
        // Only once an address is known to be in shared memory does it show how it is aligned, and
        // accesses merge only if they are.
        "function(infer-address-spaces,infer-alignment)"
    }

    fn explain(&self, error: String) -> Fault {
        Fault::Llvm(error)
    }
}
