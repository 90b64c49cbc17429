//! Translates constants, and hands each operation to the file for its kind.

use super::members;
use super::scalar::{Part, Scalar, unknown};
use super::translator::Translator;
use crate::fault::Fault;
use crate::intel::statics::becomes_zeros;
use crate::llvm::{Comparison, Kind, Opcode, Operation, Value};

impl<'m> Translator<'m, '_> {
    /// A constant is translated at the first call for it, and anything else must have been.
    pub fn parts(&mut self, value: Value<'m>) -> Result<Vec<Part>, Fault> {
        if let Some(parts) = self.values.get(&value) {
            return Ok(parts.clone());
        }
        let parts = self.constant(value)?;
        self.values.insert(value, parts.clone());
        Ok(parts)
    }

    /// For a value of one part.
    pub fn part(&mut self, value: Value<'m>) -> Result<Part, Fault> {
        match self.parts(value)?[..] {
            [only] => Ok(only),
            _ => Err(unknown(value.ty())),
        }
    }

    fn constant(&mut self, value: Value<'m>) -> Result<Vec<Part>, Fault> {
        if !value.is_constant() {
            return Err(Fault::Unexpected(
                "a value is used before it is made".into(),
            ));
        }
        if let Some(global) = value.as_global() {
            return Ok(vec![self.address_of(global)?]);
        }
        let scalars = Scalar::all_in(value.ty())?;
        let words = if becomes_zeros(value) {
            Some(vec![0; scalars.len()])
        } else {
            value.as_words()
        };
        let mut parts = Vec::new();
        if let Some(words) = words {
            for (scalar, word) in scalars.into_iter().zip(words) {
                parts.push(self.encoder.constant(scalar, word));
            }
            return Ok(parts);
        }
        let members = self.module.members_of(value.ty()).len();
        if members == 0 {
            return self.operation(value);
        }
        for index in 0..members {
            let member = value.member(index).ok_or_else(|| unknown(value.ty()))?;
            parts.extend(self.parts(member)?);
        }
        Ok(parts)
    }

    /// Of an instruction or a constant expression.
    pub fn operation(&mut self, value: Value<'m>) -> Result<Vec<Part>, Fault> {
        let operation = value.operation().ok_or_else(|| unknown(value.ty()))?;
        let Some(instruction) = value.as_instruction() else {
            return self.pure_operation(value, operation);
        };
        if instruction.is_atomic() {
            return self.atomic(instruction, &operation);
        }
        let shortcut = match operation {
            Operation::Load => return self.load(instruction),
            Operation::Store => return self.store(instruction).map(|()| Vec::new()),
            Operation::Call => return self.call(instruction).map(Vec::from_iter),
            Operation::Reinterpret => self.widened_position(value)?,
            _ => self.fused(instruction, &operation)?,
        };
        match shortcut {
            Some(part) => Ok(vec![part]),
            None => self.pure_operation(value, operation),
        }
    }

    /// One that works on its operands alone, and on no memory.
    fn pure_operation(
        &mut self,
        value: Value<'m>,
        operation: Operation<'m>,
    ) -> Result<Vec<Part>, Fault> {
        let operands = value.operands();
        if let Operation::ElementAddress {
            element,
            is_in_bounds,
        } = operation
        {
            let address = self.element_address(element, is_in_bounds, &operands)?;
            return Ok(vec![address]);
        }
        let inputs = operands.iter().map(|&operand| self.parts(operand));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let inputs = Vec::from_iter(inputs.iter().map(Vec::as_slice));
        let scalars = Scalar::all_in(value.ty())?;
        let first_type = operands[0].ty();
        let refusal = || unknown(first_type);
        // `scalarizer` has taken apart all arithmetic on vectors.
        let is_wide = matches!(first_type.as_kind(), Kind::Integer(65..));
        let encoder = &mut self.encoder;

        let single = match (operation, &inputs[..], &scalars[..]) {
            (Operation::Integer(operation), [left, right], _) if is_wide => {
                return encoder
                    .wide_operation(operation, left, right)
                    .ok_or_else(refusal);
            }
            (Operation::Integer(operation), &[&[left], &[right]], _) => {
                encoder.integer_operation(operation, [left, right], value)
            }
            (Operation::Compare(Comparison::Integers(relation, sign)), [left, right], _)
                if is_wide =>
            {
                encoder.compare_wide(relation, sign, left, right)
            }
            (Operation::Compare(Comparison::Integers(relation, sign)), &[&[left], &[right]], _) => {
                encoder.compare_integers(relation, sign, [left, right])
            }
            (Operation::Compare(Comparison::Floats { relation, if_nan }), _, [_]) => {
                encoder.compare_floats(relation, if_nan, &inputs.concat())
            }
            (Operation::Float(operation), _, [_]) => {
                encoder.float_operation(operation, &inputs.concat())
            }
            (Operation::FloatToFloat, &[&[float]], &[to]) => encoder.float_to_float(float, to),
            (Operation::FloatToInteger(sign), &[&[float]], &[to]) => {
                encoder.float_to_integer(float, sign, to)
            }
            (Operation::IntegerToFloat(sign), &[&[integer]], &[to]) => {
                encoder.integer_to_float(integer, sign, to)
            }
            (Operation::AddressSpaceCast, &[&[pointer]], &[to]) => {
                encoder.cast_address_space(pointer, to)
            }
            // LLVM has kept only 32 bits of such an address, as on AMD.
            (Operation::Reinterpret, ..)
                if value.opcode() == Opcode::IntegerToPointer
                    && self.module.size_of(value.ty()) < 8 =>
            {
                return Err(unknown(value.ty()));
            }
            (Operation::Reinterpret, [parts], _) => return Ok(encoder.regroup(parts, &scalars)),
            (Operation::SignExtend, [parts], _) if first_type.bits().is_some() => {
                return Ok(encoder.sign_extend(parts, &scalars));
            }
            (Operation::Freeze, [parts], _) => return Ok(parts.to_vec()),
            (Operation::Select, &[&[condition], then, otherwise], _) => {
                let mut parts = Vec::new();
                for (&then, &otherwise) in then.iter().zip(otherwise) {
                    parts.push(encoder.select(condition, then, otherwise));
                }
                return Ok(parts);
            }
            (other, ..) => {
                let parts = members::extract_or_insert(other, &operands, &inputs)?;
                return parts.ok_or_else(refusal);
            }
        };
        Ok(vec![single])
    }
}
