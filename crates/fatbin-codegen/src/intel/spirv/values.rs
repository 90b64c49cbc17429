//! Translates constants, and hands each operation to the file for its kind.

use std::ops::Range;

use rspirv::spirv::OpenclStd100Op;

use super::scalar::{Part, Scalar, unknown};
use super::translator::Translator;
use crate::fault::Fault;
use crate::intel::statics::becomes_zeros;
use crate::llvm::{Comparison, FloatOperation, Instruction, Kind, Opcode, Operation, Type, Value};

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
        let words = match becomes_zeros(value) {
            true => Some(vec![0; scalars.len()]),
            false => value.as_words(),
        };
        if let Some(words) = words {
            let pairs = scalars.into_iter().zip(words);
            return Ok(pairs
                .map(|(scalar, word)| self.encoder.constant(scalar, word))
                .collect());
        }
        let members = self.module.members_of(value.ty()).len();
        if members == 0 {
            return self.operation(value);
        }
        let mut parts = Vec::new();
        for index in 0..members {
            parts.extend(self.parts(value.member(index).ok_or_else(|| unknown(value.ty()))?)?);
        }
        Ok(parts)
    }

    /// Of an instruction or a constant expression.
    pub fn operation(&mut self, value: Value<'m>) -> Result<Vec<Part>, Fault> {
        let operation = value.operation().ok_or_else(|| unknown(value.ty()))?;
        match (value.as_instruction(), &operation) {
            (Some(atomic), _) if atomic.is_atomic() => self.atomic(atomic, &operation),
            (Some(load), Operation::Load) => self.load(load),
            (Some(store), Operation::Store) => self.store(store).map(|()| Vec::new()),
            (Some(call), Operation::Call) => self.call(call).map(Vec::from_iter),
            (Some(_), Operation::Reinterpret)
                if let Some(wide) = self.widened_position(value)? =>
            {
                Ok(vec![wide])
            }
            (Some(sum), _) if let Some(fused) = self.fused(sum, &operation)? => Ok(vec![fused]),
            _ => self.pure_operation(value, operation),
        }
    }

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
            return Ok(vec![self.element_address(
                element,
                is_in_bounds,
                &operands,
            )?]);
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
                let pairs = then.iter().zip(otherwise);
                return Ok(pairs
                    .map(|(&then, &otherwise)| encoder.select(condition, then, otherwise))
                    .collect());
            }
            (other, ..) => return member_operation(other, &operands, &inputs)?.ok_or_else(refusal),
        };
        Ok(vec![single])
    }

    /// A sum with a product in it, in one step, if both allow that. The module forbids the driver to fuse any other.
    fn fused(
        &mut self,
        sum: Instruction<'m>,
        operation: &Operation,
    ) -> Result<Option<Part>, Fault> {
        let is_difference = *operation == Operation::Float(FloatOperation::Subtract);
        let is_sum = is_difference || *operation == Operation::Float(FloatOperation::Add);
        let is_product = |term: &Value| {
            term.operation() == Some(Operation::Float(FloatOperation::Multiply))
                && term.as_instruction().is_some_and(Instruction::may_fuse)
        };
        let terms = sum.operands();
        let Some(position) = terms
            .iter()
            .position(is_product)
            .filter(|_| is_sum && sum.may_fuse())
        else {
            return Ok(None);
        };
        let factors = terms[position].operands();
        let mut arguments = [
            self.part(factors[0])?,
            self.part(factors[1])?,
            self.part(terms[1 - position])?,
        ];
        if is_difference {
            let subtracted = &mut arguments[if position == 0 { 2 } else { 0 }];
            *subtracted = self
                .encoder
                .float_operation(FloatOperation::Negate, &[*subtracted]);
        }
        Ok(Some(
            self.encoder.float_function(OpenclStd100Op::fma, &arguments),
        ))
    }
}

/// Takes out or puts in a lane or a field, which needs no instruction. `None` for any other operation.
fn member_operation(
    operation: Operation,
    operands: &[Value],
    inputs: &[&[Part]],
) -> Result<Option<Vec<Part>>, Fault> {
    let lane = operands.last().and_then(|index| index.as_integer());
    let (indices, new) = match (operation, lane) {
        (Operation::ExtractElement, Some(lane)) => (vec![lane as u32], None),
        (Operation::InsertElement, Some(lane)) => (vec![lane as u32], Some(inputs[1])),
        (Operation::ExtractField(indices), _) => (indices, None),
        (Operation::InsertField(indices), _) => (indices, Some(inputs[1])),
        _ => return Ok(None),
    };
    let range = parts_at(operands[0].ty(), &indices)?;
    let mut parts = inputs[0].to_vec();
    let old = Vec::from_iter(parts.splice(range, new.unwrap_or_default().iter().copied()));
    Ok(Some(if new.is_some() { parts } else { old }))
}

/// Which parts of a value of type `ty` are the member that `indices` lead to.
fn parts_at(mut ty: Type, indices: &[u32]) -> Result<Range<usize>, Fault> {
    let mut start = 0;
    for &index in indices {
        let members = match ty.as_kind() {
            Kind::Struct(fields) => fields,
            Kind::Vector(element, len) | Kind::Array(element, len) => vec![element; len],
            _ => Vec::new(),
        };
        ty = *members.get(index as usize).ok_or_else(|| unknown(ty))?;
        for &earlier in &members[..index as usize] {
            start += Scalar::all_in(earlier)?.len();
        }
    }
    Ok(start..start + Scalar::all_in(ty)?.len())
}
