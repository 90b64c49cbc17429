//! A back end, set up for one processor.

use std::ffi::CStr;
use std::ptr;

use super::api::*;

const AGGRESSIVE_OPTIMISATION: Enum = 3;
const POSITION_INDEPENDENT: Enum = 2;
const DEFAULT_CODE_MODEL: Enum = 0;

/// LLVM's words for a target.
pub struct Processor {
    /// Such as `AMDGPU`.
    pub back_end: &'static str,
    pub triple: &'static str,
    pub name: String,
    /// Such as `+xnack,+wavefrontsize64`.
    pub features: String,
    pub output: Output,
}

/// `LLVMCodeGenFileType`.
#[derive(Clone, Copy)]
pub enum Output {
    Assembly = 0,
    Object = 1,
}

pub struct Machine {
    pub(super) raw: Ref,
    pub(super) output: Output,
}

impl Drop for Machine {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

impl Machine {
    pub fn new(processor: &Processor) -> Result<Self, String> {
        if !initialise_back_end(processor.back_end) {
            return Err(format!("it has no {} back end", processor.back_end));
        }
        let triple = c_text(processor.triple);
        let mut target = ptr::null_mut();
        let mut error = ptr::null_mut();
        let status = unsafe { LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut error) };
        if status != 0 {
            return Err(unsafe { take_message(error) });
        }
        let raw = unsafe {
            LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                c_text(&processor.name).as_ptr(),
                c_text(&processor.features).as_ptr(),
                AGGRESSIVE_OPTIMISATION,
                POSITION_INDEPENDENT,
                DEFAULT_CODE_MODEL,
            )
        };
        assert!(!raw.is_null(), "a back end makes a machine");
        let output = processor.output;
        Ok(Self { raw, output })
    }
}

/// Sets options as on the command line of `llc`. They hold for the process, so call this once.
pub fn set_options(options: &[&CStr]) {
    let mut arguments = vec![c"fatbin".as_ptr()];
    arguments.extend(options.iter().map(|option| option.as_ptr()));
    // SAFETY: the count is that of the array, whose strings end with a NUL.
    unsafe { LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr()) }
}
