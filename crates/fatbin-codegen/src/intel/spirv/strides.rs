//! Keeps it plain that neighbouring threads use neighbouring addresses.
//!
//! The device library works out a thread's position in 32 bits, and widens the result. Intel's vectoriser for the CPU
//! loses track there, and fetches each lane's element on its own. So such a sum is made again in 64 bits, from
//! OpenCL's own id.

use std::collections::HashSet;

use rspirv::spirv::{BuiltIn, Op};

use super::scalar::{Part, Scalar};
use super::translator::Translator;
use crate::fault::Fault;
use crate::intel::primitives::LOCAL_ID;
use crate::llvm::{IntegerOperation, Operation, Sign, Value};

/// Enough for a position in a tile. It keeps the search short.
const MAX_DEPTH: u32 = 4;

impl<'m> Translator<'m, '_> {
    /// The translation of `cast`, if that widens a number which grows in step with the thread's id along x.
    pub fn widened_position(&mut self, cast: Value<'m>) -> Result<Option<Part>, Fault> {
        let narrow = cast.operands()[0];
        if narrow.ty() != self.module.integer(32) || cast.ty() != self.module.integer(64) {
            return Ok(None);
        }
        self.in_64_bits(narrow, MAX_DEPTH)
    }

    fn in_64_bits(&mut self, value: Value<'m>, depth: u32) -> Result<Option<Part>, Fault> {
        if is_id_along_x(value) {
            let id = self.encoder.wide_id_along(BuiltIn::LocalInvocationId, 0);
            return Ok(Some(id));
        }
        if depth == 0 || !value.cannot_wrap(Sign::Unsigned) {
            return Ok(None);
        }
        let op = match value.operation() {
            Some(Operation::Integer(IntegerOperation::Add)) => Op::IAdd,
            Some(Operation::Integer(IntegerOperation::Multiply)) => Op::IMul,
            Some(Operation::Integer(IntegerOperation::ShiftLeft)) => Op::ShiftLeftLogical,
            _ => return Ok(None),
        };
        let mut operands = Vec::new();
        for operand in value.operands() {
            operands.push((operand, self.in_64_bits(operand, depth - 1)?));
        }
        if operands.iter().all(|(_, wide)| wide.is_none()) {
            return Ok(None);
        }
        let mut parts = Vec::new();
        for (operand, wide) in operands {
            let narrow = self.part(operand)?;
            parts.push(wide.unwrap_or_else(|| self.encoder.integer_as(narrow, Scalar::U64)));
        }
        Ok(Some(self.encoder.apply(op, Scalar::U64, &parts)))
    }
}

/// Whether `value` is worked out from the thread's id along x, along which a vectoriser lays its lanes.
pub fn varies_along_x(value: Value) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if is_id_along_x(value) {
            return true;
        }
        let is_new = seen.insert(value);
        if is_new && let Some(instruction) = value.as_instruction() {
            pending.extend(instruction.operands());
        }
    }
    false
}

fn is_id_along_x(value: Value) -> bool {
    let Some(call) = value.as_instruction() else {
        return false;
    };
    call.is_call_to(LOCAL_ID) && call.arguments()[0].is_all_zeros()
}
