//! [Atomics](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#_atomic_instructions), fences and barriers.
//! `lowering` has left only those on 32 and 64 bits that OpenCL has.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, MemorySemantics, Op, Scope};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar, unknown};
use super::translator::Translator;
use crate::fault::Fault;
use crate::llvm::{Instruction, Operation, Ordering, Sign, Update};

impl Encoder {
    pub fn scope(&mut self, scope: Scope) -> Operand {
        Operand::IdScope(self.constant(Scalar::U32, scope as u64).id)
    }

    /// For both buffers and shared memory.
    fn semantics(&mut self, ordering: Ordering) -> Operand {
        let memories = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let semantics = match ordering {
            Ordering::Relaxed => MemorySemantics::empty(),
            Ordering::Acquire => memories | MemorySemantics::ACQUIRE,
            Ordering::Release => memories | MemorySemantics::RELEASE,
            Ordering::AcquireRelease => memories | MemorySemantics::ACQUIRE_RELEASE,
            Ordering::Sequential => memories | MemorySemantics::SEQUENTIALLY_CONSISTENT,
        };
        Operand::IdMemorySemantics(self.constant(Scalar::U32, semantics.bits().into()).id)
    }

    pub fn barrier(&mut self, scope: Scope) {
        let scope = self.scope(scope);
        let semantics = self.semantics(Ordering::AcquireRelease);
        self.statement(Op::ControlBarrier, vec![scope.clone(), scope, semantics]);
    }
}

impl<'m> Translator<'m, '_> {
    pub fn atomic(
        &mut self,
        atomic: Instruction<'m>,
        operation: &Operation,
    ) -> Result<Vec<Part>, Fault> {
        let scope = if atomic.has_scope(self.dialect.block_scope) {
            Scope::Workgroup
        } else if atomic.has_scope(self.dialect.device_scope) {
            Scope::Device
        } else {
            Scope::CrossDevice
        };
        let ordering = atomic.ordering();
        let mut operands = vec![self.encoder.scope(scope), self.encoder.semantics(ordering)];
        let Some(address) = atomic.atomic_address() else {
            self.encoder.statement(Op::MemoryBarrier, operands);
            return Ok(Vec::new());
        };

        // Floats and pointers go as integers.
        let (value_type, values) = match (operation, &atomic.operands()[..]) {
            (Operation::Load, _) => (atomic.ty(), Vec::new()),
            (Operation::Store, &[value, _]) => (value.ty(), vec![value]),
            (_, all) => (all[1].ty(), all[1..].to_vec()),
        };
        let scalar = Scalar::of(value_type)?;
        let integer = Scalar::Integer(scalar.bits());
        if integer == Scalar::U64 {
            self.encoder.require(Capability::Int64Atomics);
        }
        let address = self.part(address)?;
        let ty = self.encoder.ty(integer);
        let pointer = self.encoder.pointer_to(ty, address);
        operands.insert(0, Operand::IdRef(pointer));
        let mut integers = Vec::new();
        for value in values {
            let part = self.part(value)?;
            integers.push(self.encoder.as_integer(part));
        }
        if *operation == Operation::CompareExchange {
            let on_failure = match ordering {
                Ordering::Release => Ordering::Relaxed,
                Ordering::AcquireRelease => Ordering::Acquire,
                other => other,
            };
            operands.push(self.encoder.semantics(on_failure));
        }
        // SPIR-V has the new value before the expected one.
        operands.extend(integers.iter().rev().map(Part::operand));

        let op = match operation {
            Operation::Store => {
                self.encoder.statement(Op::AtomicStore, operands);
                return Ok(Vec::new());
            }
            Operation::Load => Op::AtomicLoad,
            Operation::Update(update) => op_for(*update).ok_or_else(|| unknown(value_type))?,
            _ => Op::AtomicCompareExchange,
        };
        let old = self.encoder.part(op, integer, operands);
        let mut parts = vec![self.encoder.integer_as(old, scalar)];
        if op == Op::AtomicCompareExchange {
            let expected = integers[0];
            let has_exchanged = self
                .encoder
                .apply(Op::IEqual, Scalar::Bool, &[old, expected]);
            parts.push(has_exchanged);
        }
        Ok(parts)
    }
}

fn op_for(update: Update) -> Option<Op> {
    Some(match update {
        Update::Swap => Op::AtomicExchange,
        Update::Add => Op::AtomicIAdd,
        Update::Subtract => Op::AtomicISub,
        Update::And => Op::AtomicAnd,
        Update::Or => Op::AtomicOr,
        Update::Xor => Op::AtomicXor,
        Update::Max(Sign::Signed) => Op::AtomicSMax,
        Update::Max(Sign::Unsigned) => Op::AtomicUMax,
        Update::Min(Sign::Signed) => Op::AtomicSMin,
        Update::Min(Sign::Unsigned) => Op::AtomicUMin,
        _ => return None,
    })
}
