//! [Fast-math flags](https://llvm.org/docs/LangRef.html#fast-math-flags).

use super::api::*;
use super::ir::Instruction;
use super::opcodes::{FADD, FMUL, FSUB};

const ALLOW_CONTRACT: Enum = 1 << 5;

impl Instruction<'_> {
    /// A subtraction counts.
    pub fn is_float_multiply_or_add(self) -> bool {
        matches!(self.opcode_number(), Some(FADD | FSUB | FMUL))
    }

    pub fn may_fuse(self) -> bool {
        if !self.is_float_multiply_or_add() {
            return false;
        }
        let flags = unsafe { LLVMGetFastMathFlags(self.raw()) };
        flags & ALLOW_CONTRACT != 0
    }

    /// A multiply and an add are fused only if both allow it.
    pub fn allow_fusing(self) {
        assert!(self.is_float_multiply_or_add());
        let flags = unsafe { LLVMGetFastMathFlags(self.raw()) };
        unsafe { LLVMSetFastMathFlags(self.raw(), flags | ALLOW_CONTRACT) }
    }
}
