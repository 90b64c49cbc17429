//! What the stage needs to know of a vendor.

use std::ffi::CStr;
use std::path::Path;

use crate::fault::{Error, Fault};
use crate::llvm::{Function, Module, Processor};
use crate::target::{Kernels, Target};
use crate::tools::Tools;

/// A vendor's words for what all GPUs have.
pub struct Dialect {
    /// LLVM's number for the calling convention of an entry point.
    pub kernel_convention: u32,
    /// The scope of an atomic that a block's threads see.
    pub block_scope: &'static str,
    /// The scope of an atomic that a device's threads see.
    pub device_scope: &'static str,
    /// The function that waits for a block's threads.
    pub barrier: &'static str,
    /// The function that says whether an address is in the thread's stack.
    pub is_on_stack: &'static str,
    /// Gives the modules of LLVM text that define the primitives, alike for all its targets.
    pub primitives: fn() -> Vec<String>,
    pub ending: Ending,
}

/// How a thread ends once it has panicked.
pub enum Ending {
    /// At once, by this assembly.
    Instruction(&'static str),
    /// By a return, which the vendor has put after each report.
    Return {
        /// The function that gives the report's address, which is then not read from memory: see `emit::record`.
        find_report: &'static str,
    },
}

/// Each vendor's folder implements this. The methods are in the order of their use.
pub trait Backend: Sync {
    /// What rustc needs to compile for all of `targets` at once. `accepts` says whether it knows a
    /// processor's name.
    fn rustc_flags(
        &self,
        targets: &[&Target],
        line_tables: bool,
        accepts: &dyn Fn(&str) -> bool,
    ) -> Vec<String>;

    /// Options for its back end, as on the command line of `llc`. They hold for a whole worker, so
    /// they must mean nothing to another vendor's code.
    fn llvm_options(&self) -> &'static [&'static CStr] {
        &[]
    }

    fn dialect(&self) -> &'static Dialect;

    /// Tells the back end that no block of this entry point is larger.
    fn limit_block(&self, entry_point: Function, threads: u32);

    /// Makes the code of a prepared module, which holds `kernels`. It still has to be linked.
    fn emit(
        &self,
        module: Module,
        kernels: &Kernels,
        target: &Target,
        as_text: bool,
    ) -> Result<Vec<u8>, Fault>;

    /// Turns what `emit` has made, in `file`, into what a driver loads.
    fn link(&self, file: &Path, tools: &Tools) -> Result<Vec<u8>, Error>;

    /// Whether a driver loads text.
    fn is_text(&self) -> bool;

    /// In assembly, how the first line of this kernel begins, and its last line.
    fn bounds_in_text(&self, symbol: &str) -> (String, &'static str);
}

/// A vendor for which LLVM makes the code. The methods are in the order of their use.
pub trait LlvmBackend: Backend {
    fn processor(&self, target: &Target) -> Processor;

    /// LLVM text that defines the primitives which differ from target to target. Their names begin
    /// with [`TARGET_PREFIX`](crate::symbols::TARGET_PREFIX), and until now they were only declared.
    fn primitives_for(&self, target: &Target) -> String;

    /// Settles what the optimiser must know of the target, beyond its processor.
    fn configure(&self, module: &Module, target: &Target);

    /// Rewrites what the back end would get wrong or slow, once the optimiser is done.
    fn legalise(&self, module: &Module, target: &Target) -> Result<(), Fault>;

    /// The passes to run last, on a module that calls nothing unknown.
    fn last_passes(&self) -> &'static str;

    /// Makes sense of an error from the back end.
    fn explain(&self, error: String) -> Fault;
}
