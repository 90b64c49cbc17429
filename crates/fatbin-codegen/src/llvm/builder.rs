//! Makes instructions.

use std::ffi::c_char;
use std::marker::PhantomData;
use std::ptr;

use super::api::*;
use super::instruction::Ordering;
use super::ir::{Block, Function, Instruction, Type, Value, raw_values};

const UNNAMED: *const c_char = c"".as_ptr();

/// Inserts instructions at one place, each after the last.
pub struct Builder<'m> {
    raw: Ref,
    module: PhantomData<&'m ()>,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

impl<'m> Builder<'m> {
    pub fn at_end_of(block: Block<'m>) -> Self {
        let raw = unsafe { LLVMCreateBuilderInContext(block.as_value().ty().context()) };
        unsafe { LLVMPositionBuilderAtEnd(raw, block.0) };
        let module = PhantomData;
        Self { raw, module }
    }

    /// The new instructions get the source line of `instruction`.
    pub fn before(instruction: Instruction<'m>) -> Self {
        let builder = Self::at_end_of(instruction.block());
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.raw()) };
        builder
    }

    /// With the same operands and the same source line.
    pub fn copy(&self, original: Instruction<'m>) -> Instruction<'m> {
        let copy = Instruction::new(unsafe { LLVMInstructionClone(original.raw()) });
        unsafe { LLVMInsertIntoBuilder(self.raw, copy.raw()) };
        copy
    }

    /// A copy for another function: with these operands, and no source line.
    pub fn copy_with(&self, original: Instruction<'m>, operands: &[Value<'m>]) -> Instruction<'m> {
        let copy = self.copy(original);
        for (index, &operand) in operands.iter().enumerate() {
            copy.set_operand(index, operand);
        }
        unsafe { LLVMInstructionSetDebugLoc(copy.raw(), ptr::null_mut()) };
        copy
    }

    /// Moves `instruction` here.
    pub fn take(&self, instruction: Instruction<'m>) {
        // Only an instruction that is still in a block can be taken out of one.
        instruction.block();
        unsafe { LLVMInstructionRemoveFromParent(instruction.raw()) };
        unsafe { LLVMInsertIntoBuilder(self.raw, instruction.raw()) };
    }

    pub fn alloca(&self, ty: Type<'m>) -> Instruction<'m> {
        Instruction::new(unsafe { LLVMBuildAlloca(self.raw, ty.0, UNNAMED) })
    }

    pub fn load(&self, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildLoad2(self.raw, ty.0, address.0, UNNAMED) })
    }

    pub fn store(&self, value: Value<'m>, address: Value<'m>) {
        unsafe { LLVMBuildStore(self.raw, value.0, address.0) };
    }

    /// The address of element `index` in an array of the integer type `element`.
    pub fn element(&self, element: Type<'m>, array: Value<'m>, index: usize) -> Value<'m> {
        let index = element.constant(index as u64).0;
        let raw =
            unsafe { LLVMBuildInBoundsGEP2(self.raw, element.0, array.0, &index, 1, UNNAMED) };
        Value::new(raw)
    }

    /// The same address as a pointer of type `ty`.
    pub fn cast(&self, address: Value<'m>, ty: Type<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildPointerCast(self.raw, address.0, ty.0, UNNAMED) })
    }

    /// The same bits as a value of type `ty`, which has the same size.
    pub fn reinterpret(&self, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildBitCast(self.raw, value.0, ty.0, UNNAMED) })
    }

    pub fn add(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert_eq!(left.ty(), right.ty());
        Value::new(unsafe { LLVMBuildAdd(self.raw, left.0, right.0, UNNAMED) })
    }

    pub fn select(&self, condition: Value<'m>, then: Value<'m>, otherwise: Value<'m>) -> Value<'m> {
        assert_eq!(then.ty(), otherwise.ty());
        Value::new(unsafe { LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, UNNAMED) })
    }

    pub fn is_not_zero(&self, value: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildIsNotNull(self.raw, value.0, UNNAMED) })
    }

    pub fn call(&self, callee: Function<'m>, arguments: &[Value<'m>]) -> Instruction<'m> {
        let ty = callee.function_type().0;
        let count = arguments.len() as u32;
        let arguments = raw_values(arguments);
        let start = arguments.as_ptr();
        let raw = unsafe { LLVMBuildCall2(self.raw, ty, callee.raw(), start, count, UNNAMED) };
        unsafe { LLVMSetInstructionCallConv(raw, callee.convention()) };
        Instruction::new(raw)
    }

    /// A fence with the scope of `atomic`.
    pub fn fence(&self, ordering: Ordering, atomic: Instruction<'m>) {
        let scope = atomic.scope_number();
        unsafe { LLVMBuildFenceSyncScope(self.raw, ordering as Enum, scope, UNNAMED) };
    }

    pub fn phi(&self, ty: Type<'m>) -> Instruction<'m> {
        Instruction::new(unsafe { LLVMBuildPhi(self.raw, ty.0, UNNAMED) })
    }

    pub fn jump(&self, to: Block<'m>) {
        unsafe { LLVMBuildBr(self.raw, to.0) };
    }

    pub fn branch(&self, condition: Value<'m>, then: Block<'m>, otherwise: Block<'m>) {
        unsafe { LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0) };
    }

    /// Goes to the block of `cases` whose position is `number`, or else to the first.
    pub fn switch(&self, number: Value<'m>, cases: &[Block<'m>]) {
        let count = cases.len() as u32;
        let switch = unsafe { LLVMBuildSwitch(self.raw, number.0, cases[0].0, count) };
        for (position, case) in (0..).zip(cases).skip(1) {
            unsafe { LLVMAddCase(switch, number.ty().constant(position).0, case.0) };
        }
    }

    pub fn return_nothing(&self) {
        unsafe { LLVMBuildRetVoid(self.raw) };
    }

    /// Returns what `instruction` gives, which may be nothing.
    pub fn return_result_of(&self, instruction: Instruction<'m>) {
        if instruction.ty().is_void() {
            self.return_nothing();
        } else {
            unsafe { LLVMBuildRet(self.raw, instruction.raw()) };
        }
    }

    pub fn unreachable(&self) {
        unsafe { LLVMBuildUnreachable(self.raw) };
    }
}

impl<'m> Instruction<'m> {
    /// Puts a call of `callee` in its place.
    pub fn replace_with_call(self, callee: Function<'m>, arguments: &[Value<'m>]) {
        let call = Builder::before(self).call(callee, arguments);
        self.replace_with(*call);
    }
}
