//! What any value can do.

use super::api::*;
use super::ir::{Function, Global, Instruction, Type, Value};
use super::opcodes::*;

/// The operations that the stage tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Return,
    Unreachable,
    FloatRemainder,
    Alloca,
    Load,
    Store,
    ElementAddress,
    FloatToUnsigned,
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,
    IntegerToPointer,
    Phi,
    Call,
    Select,
    Fence,
    CompareExchange,
    AtomicUpdate,
    AddressSpaceCast,
    /// An operation, comparison or cast on integers that cannot fault: no division.
    IntegerArithmetic,
    Other,
}

impl Opcode {
    /// From `LLVMOpcode`.
    pub(super) fn new(number: Enum) -> Self {
        match number {
            RET => Self::Return,
            UNREACHABLE => Self::Unreachable,
            FREM => Self::FloatRemainder,
            ALLOCA => Self::Alloca,
            LOAD => Self::Load,
            STORE => Self::Store,
            GETELEMENTPTR => Self::ElementAddress,
            FPTOUI => Self::FloatToUnsigned,
            FPTOSI => Self::FloatToSigned,
            UITOFP => Self::UnsignedToFloat,
            SITOFP => Self::SignedToFloat,
            INTTOPTR => Self::IntegerToPointer,
            PHI => Self::Phi,
            CALL => Self::Call,
            SELECT => Self::Select,
            FENCE => Self::Fence,
            CMPXCHG => Self::CompareExchange,
            ATOMICRMW => Self::AtomicUpdate,
            ADDRSPACECAST => Self::AddressSpaceCast,
            ADD | SUB | MUL | SHL | LSHR | ASHR | AND | OR | XOR | TRUNC | ZEXT | SEXT
            | PTRTOINT | ICMP | FREEZE => Self::IntegerArithmetic,
            _ => Self::Other,
        }
    }
}

impl<'m> Value<'m> {
    pub(super) fn is(self, test: unsafe fn(Ref) -> Ref) -> bool {
        !unsafe { test(self.0) }.is_null()
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        self.is(LLVMIsAFunction).then_some(Function(self))
    }

    pub fn as_global(self) -> Option<Global<'m>> {
        self.is(LLVMIsAGlobalVariable).then_some(Global(self))
    }

    pub fn as_instruction(self) -> Option<Instruction<'m>> {
        self.is(LLVMIsAInstruction).then_some(Instruction(self))
    }

    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    pub fn is_assembly(self) -> bool {
        self.is(LLVMIsAInlineAsm)
    }

    /// The number, if this is an integer constant.
    pub fn as_integer(self) -> Option<u64> {
        let is_integer = self.is(LLVMIsAConstantInt);
        is_integer.then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    /// The bytes, if this is a constant array of them.
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        if !self.is(LLVMIsAConstantDataArray) || unsafe { LLVMIsConstantString(self.0) } == 0 {
            return None;
        }
        let mut len = 0;
        let start = unsafe { LLVMGetAsString(self.0, &mut len) };
        // SAFETY: a constant's bytes never change, and its context keeps them.
        Some(unsafe { std::slice::from_raw_parts(start, len) })
    }

    /// Of an instruction or a constant expression; `Other` for all else.
    pub fn opcode(self) -> Opcode {
        self.opcode_number().map_or(Opcode::Other, Opcode::new)
    }

    pub(super) fn opcode_number(self) -> Option<Enum> {
        if self.is(LLVMIsAInstruction) {
            Some(unsafe { LLVMGetInstructionOpcode(self.0) })
        } else if self.is(LLVMIsAConstantExpr) {
            Some(unsafe { LLVMGetConstOpcode(self.0) })
        } else {
            None
        }
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut len = 0;
        let start = unsafe { LLVMGetValueName2(self.0, &mut len) };
        if len == 0 {
            return String::new();
        }
        // SAFETY: LLVM has just given this range, and it is copied at once.
        let bytes = unsafe { std::slice::from_raw_parts(start, len) };
        String::from_utf8_lossy(bytes).into()
    }

    /// If another value has the name, LLVM adds a number.
    pub fn set_name(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn operands(self) -> Vec<Self> {
        if !self.is(LLVMIsAUser) {
            return Vec::new();
        }
        let count = unsafe { LLVMGetNumOperands(self.0) } as u32;
        let operand = |index| Self::new(unsafe { LLVMGetOperand(self.0, index) });
        (0..count).map(operand).collect()
    }

    /// What has this value as an operand, once for each time that it does.
    pub fn users(self) -> Vec<Self> {
        let uses = list(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse);
        let user = |one_use| Self::new(unsafe { LLVMGetUser(one_use) });
        uses.into_iter().map(user).collect()
    }

    /// LLVM rebuilds the constants that use this value, so hold no handle to one of those.
    pub fn replace_uses_with(self, new: Self) {
        assert_eq!(self.ty(), new.ty());
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
    }

    /// The value behind any casts between address spaces.
    pub fn without_casts(self) -> Self {
        match self.opcode() {
            Opcode::AddressSpaceCast => self.operands()[0].without_casts(),
            _ => self,
        }
    }
}
