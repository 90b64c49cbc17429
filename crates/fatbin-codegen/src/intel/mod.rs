//! Intel: SPIR-V for OpenCL, as <https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_Env.html> asks for it.
//!
//! Rust's LLVM has no back end for that, so this folder is one. It starts from the bitcode for AMD, and leaves
//! registers, unrolling and vectorising to the driver's compiler.
//!
//! | Step | In |
//! |---|---|
//! | make each kernel one function, and optimise it for the size of its waves | `emit` |
//! | let a thread end without leaving the others at a barrier | `meetings/` |
//! | rewrite what SPIR-V has no instruction for | `lowering/` |
//! | lay out the statics of all kernels | `statics` |
//! | translate each kernel | `spirv/` |

mod emit;
mod lowering;
mod meetings;
mod primitives;
mod spirv;
mod statics;

use std::path::Path;

use crate::amd::{self, Amd};
use crate::backend::{Backend, Dialect, Ending};
use crate::fault::{Error, Fault};
use crate::llvm::{Function, Module};
use crate::target::{Kernels, Target};
use crate::tools::Tools;

const DIALECT: Dialect = Dialect {
    barrier: primitives::BARRIER,
    is_on_stack: "fatbin_target_is_on_stack",
    primitives: primitives::for_all_targets,
    ending: Ending::Return {
        find_report: primitives::REPORT_ADDRESS,
    },
    // The calling convention and the scopes are AMD's, since the bitcode is.
    ..amd::DIALECT
};

pub struct Intel;

impl Backend for Intel {
    fn rustc_flags(
        &self,
        targets: &[&Target],
        line_tables: bool,
        accepts: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        Amd.rustc_flags(targets, line_tables, accepts)
    }

    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    /// OpenCL can only be told an exact size. The host asks the driver what a kernel can have.
    fn limit_block(&self, _: Function, _: u32) {}

    fn emit(
        &self,
        module: Module,
        kernels: &Kernels,
        target: &Target,
        as_text: bool,
    ) -> Result<Vec<u8>, Fault> {
        emit::run(module, kernels, target, &DIALECT, as_text)
    }

    fn link(&self, file: &Path, _: &Tools) -> Result<Vec<u8>, Error> {
        Ok(std::fs::read(file)?)
    }

    fn is_text(&self) -> bool {
        false
    }

    fn bounds_in_text(&self, symbol: &str) -> (String, &'static str) {
        (emit::heading(symbol), emit::LAST_LINE)
    }
}
