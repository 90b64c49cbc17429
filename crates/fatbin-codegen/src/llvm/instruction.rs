//! Instructions, and the blocks that hold them.

use std::ptr;

use super::api::*;
use super::ir::{Block, Function, Instruction, Type, Value};
use super::symbol::{Place, attribute_kind, flag};
use super::value::Opcode;

/// `LLVMAtomicOrdering`, as far as Rust uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Relaxed = 2,
    Acquire = 4,
    Release = 5,
    AcquireRelease = 6,
    Sequential = 7,
}

impl Ordering {
    fn new(number: Enum) -> Self {
        match number {
            4 => Self::Acquire,
            5 => Self::Release,
            6 => Self::AcquireRelease,
            7 => Self::Sequential,
            _ => Self::Relaxed,
        }
    }

    pub fn acquires(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Release)
    }

    pub fn releases(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Acquire)
    }
}

impl<'m> Block<'m> {
    pub fn as_value(self) -> Value<'m> {
        Value::new(unsafe { LLVMBasicBlockAsValue(self.0) })
    }

    pub fn function(self) -> Function<'m> {
        Function::new(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub fn instructions(self) -> Vec<Instruction<'m>> {
        let first = unsafe { LLVMGetFirstInstruction(self.0) };
        let instructions = list(first, LLVMGetNextInstruction);
        instructions.into_iter().map(Instruction::new).collect()
    }

    pub fn terminator(self) -> Instruction<'m> {
        Instruction::new(unsafe { LLVMGetBasicBlockTerminator(self.0) })
    }

    /// Once for each edge.
    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().raw();
        let count = unsafe { LLVMGetNumSuccessors(terminator) };
        let successor = |index| Self::new(unsafe { LLVMGetSuccessor(terminator, index) });
        (0..count).map(successor).collect()
    }

    pub fn set_successor(self, index: usize, successor: Self) {
        assert!(index < self.successors().len());
        unsafe { LLVMSetSuccessor(self.terminator().raw(), index as u32, successor.0) }
    }
}

impl<'m> Instruction<'m> {
    pub fn block(self) -> Block<'m> {
        Block::new(unsafe { LLVMGetInstructionParent(self.raw()) })
    }

    /// It must not be a terminator.
    pub fn next(self) -> Self {
        assert!(self != self.block().terminator());
        Self::new(unsafe { LLVMGetNextInstruction(self.raw()) })
    }

    pub fn set_operand(self, index: usize, value: Value<'m>) {
        assert_eq!(self.operands()[index].ty(), value.ty());
        unsafe { LLVMSetOperand(self.raw(), index as u32, value.0) }
    }

    /// Takes it out of its block. Whatever still uses it gets a poison value.
    pub fn erase(self) {
        if !self.ty().is_void() {
            self.replace_uses_with(Value::new(unsafe { LLVMGetPoison(self.ty().0) }));
        }
        // It stays allocated, so it must not stay among the users of its operands.
        for index in 0..self.operands().len() {
            unsafe { LLVMSetOperand(self.raw(), index as u32, ptr::null_mut()) };
        }
        // Only an instruction that is still in a block can be taken out of one.
        self.block();
        unsafe { LLVMInstructionRemoveFromParent(self.raw()) }
    }

    /// Puts `new` in its place.
    pub fn replace_with(self, new: Value<'m>) {
        if !self.ty().is_void() {
            self.replace_uses_with(new);
        }
        self.erase();
    }

    /// What an `alloca` makes room for.
    pub fn allocated_type(self) -> Option<Type<'m>> {
        let is_alloca = self.opcode() == Opcode::Alloca;
        is_alloca.then(|| Type::new(unsafe { LLVMGetAllocatedType(self.raw()) }))
    }

    /// Of a load or a store.
    pub fn is_volatile(self) -> bool {
        assert!(matches!(self.opcode(), Opcode::Load | Opcode::Store));
        unsafe { LLVMGetVolatile(self.raw()) != 0 }
    }

    /// Of an `alloca`, a load or a store.
    pub fn alignment(self) -> u32 {
        let opcode = self.opcode();
        assert!(matches!(
            opcode,
            Opcode::Alloca | Opcode::Load | Opcode::Store
        ));
        unsafe { LLVMGetAlignment(self.raw()) }
    }

    pub fn set_alignment(self, bytes: u32) {
        assert_eq!(self.opcode(), Opcode::Alloca);
        unsafe { LLVMSetAlignment(self.raw(), bytes) }
    }
}

/// Phi nodes.
impl<'m> Instruction<'m> {
    pub fn incoming(self) -> Vec<(Block<'m>, Value<'m>)> {
        assert_eq!(self.opcode(), Opcode::Phi);
        let block = |index| Block::new(unsafe { LLVMGetIncomingBlock(self.raw(), index) });
        let values = (0..).zip(self.operands());
        values.map(|(index, value)| (block(index), value)).collect()
    }

    pub fn add_incoming(self, from: Block<'m>, value: Value<'m>) {
        assert_eq!(self.opcode(), Opcode::Phi);
        unsafe { LLVMAddIncoming(self.raw(), &value.0, &from.0, 1) }
    }
}

/// Calls.
impl<'m> Instruction<'m> {
    /// A function, inline assembly or a pointer. `None` unless this is a call.
    pub fn called(self) -> Option<Value<'m>> {
        if self.opcode() != Opcode::Call {
            return None;
        }
        self.operands().pop()
    }

    /// The function that it calls by name.
    pub fn callee(self) -> Option<Function<'m>> {
        self.called()?.as_function()
    }

    pub fn is_call_to(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name() == name)
    }

    /// The arguments of a call, or else the operands.
    pub fn inputs(self) -> Vec<Value<'m>> {
        match self.opcode() {
            Opcode::Call => self.arguments(),
            _ => self.operands(),
        }
    }

    pub fn arguments(self) -> Vec<Value<'m>> {
        assert_eq!(self.opcode(), Opcode::Call);
        let mut operands = self.operands();
        operands.pop();
        operands
    }

    /// The type that the call takes its callee to have.
    pub fn called_type(self) -> Type<'m> {
        assert_eq!(self.opcode(), Opcode::Call);
        Type::new(unsafe { LLVMGetCalledFunctionType(self.raw()) })
    }

    /// What the call promises of the pointer at this position.
    pub fn argument_alignment(self, position: usize) -> u64 {
        assert!(position < self.arguments().len());
        let index = Place::Parameter(position).index();
        let kind = attribute_kind("align");
        let attribute = unsafe { LLVMGetCallSiteEnumAttribute(self.raw(), index, kind) };
        if attribute.is_null() {
            return 1;
        }
        unsafe { LLVMGetEnumAttributeValue(attribute) }
    }

    pub fn add_call_flag(self, name: &str) {
        assert_eq!(self.opcode(), Opcode::Call);
        unsafe { LLVMAddCallSiteAttribute(self.raw(), Place::Function.index(), flag(*self, name)) }
    }

    pub fn remove_call_flag(self, name: &str) {
        assert_eq!(self.opcode(), Opcode::Call);
        let index = Place::Function.index();
        let kind = attribute_kind(name);
        unsafe { LLVMRemoveCallSiteEnumAttribute(self.raw(), index, kind) }
    }

    /// `from` is a call whose arguments this one begins with.
    pub fn copy_call_attributes(self, from: Self) {
        assert!(self.arguments().starts_with(&from.arguments()));
        for index in Place::all(from.arguments().len()).map(Place::index) {
            let count = unsafe { LLVMGetCallSiteAttributeCount(from.raw(), index) };
            let mut attributes = vec![ptr::null_mut(); count as usize];
            // SAFETY: there is room for as many as LLVM has counted.
            unsafe { LLVMGetCallSiteAttributes(from.raw(), index, attributes.as_mut_ptr()) };
            for attribute in attributes {
                unsafe { LLVMAddCallSiteAttribute(self.raw(), index, attribute) };
            }
        }
    }
}

/// Atomics and fences.
impl<'m> Instruction<'m> {
    /// A fence counts.
    pub fn is_atomic(self) -> bool {
        unsafe { LLVMIsAtomic(self.raw()) != 0 }
    }

    /// The memory that it works on. `None` unless it is an atomic access.
    pub fn atomic_address(self) -> Option<Value<'m>> {
        if !self.is_atomic() {
            return None;
        }
        match self.opcode() {
            Opcode::Fence => None,
            Opcode::Store => Some(self.operands()[1]),
            _ => Some(self.operands()[0]),
        }
    }

    /// For an exchange, the weakest that covers both success and failure.
    pub fn ordering(self) -> Ordering {
        assert!(self.is_atomic());
        if self.opcode() != Opcode::CompareExchange {
            return Ordering::new(unsafe { LLVMGetOrdering(self.raw()) });
        }
        let success = Ordering::new(unsafe { LLVMGetCmpXchgSuccessOrdering(self.raw()) });
        let failure = Ordering::new(unsafe { LLVMGetCmpXchgFailureOrdering(self.raw()) });
        match (success, failure) {
            (Ordering::Relaxed, _) | (_, Ordering::Sequential) => failure,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            _ => success,
        }
    }

    pub fn make_relaxed(self) {
        assert!(self.atomic_address().is_some());
        let relaxed = Ordering::Relaxed as Enum;
        if self.opcode() == Opcode::CompareExchange {
            unsafe { LLVMSetCmpXchgSuccessOrdering(self.raw(), relaxed) };
            unsafe { LLVMSetCmpXchgFailureOrdering(self.raw(), relaxed) };
        } else {
            unsafe { LLVMSetOrdering(self.raw(), relaxed) };
        }
    }

    pub(super) fn scope_number(self) -> u32 {
        assert!(self.is_atomic());
        unsafe { LLVMGetAtomicSyncScopeID(self.raw()) }
    }

    fn number_of_scope(self, name: &str) -> u32 {
        unsafe { LLVMGetSyncScopeID(self.ty().context(), name.as_ptr().cast(), name.len()) }
    }

    /// The empty name is the whole system.
    pub fn has_scope(self, name: &str) -> bool {
        self.scope_number() == self.number_of_scope(name)
    }

    pub fn set_scope(self, name: &str) {
        assert!(self.is_atomic());
        unsafe { LLVMSetAtomicSyncScopeID(self.raw(), self.number_of_scope(name)) }
    }
}
