//! Multiplies and adds in one step, where both allow that. The module forbids the driver to fuse any other.

use rspirv::spirv::OpenclStd100Op;

use super::scalar::Part;
use super::translator::Translator;
use crate::fault::Fault;
use crate::llvm::{FloatOperation, Instruction, Operation, Value};

impl<'m> Translator<'m, '_> {
    /// `None` unless `sum` adds or subtracts, and may be fused with one of its terms.
    pub fn fused(
        &mut self,
        sum: Instruction<'m>,
        operation: &Operation,
    ) -> Result<Option<Part>, Fault> {
        let is_difference = *operation == Operation::Float(FloatOperation::Subtract);
        let is_sum = is_difference || *operation == Operation::Float(FloatOperation::Add);
        if !is_sum || !sum.may_fuse() {
            return Ok(None);
        }
        let terms = sum.operands();
        let Some(position) = terms.iter().position(is_product_that_may_fuse) else {
            return Ok(None);
        };
        let factors = terms[position].operands();
        let mut left = self.part(factors[0])?;
        let right = self.part(factors[1])?;
        let mut addend = self.part(terms[1 - position])?;

        let encoder = &mut self.encoder;
        if is_difference && position == 0 {
            addend = encoder.float_operation(FloatOperation::Negate, &[addend]);
        } else if is_difference {
            left = encoder.float_operation(FloatOperation::Negate, &[left]);
        }
        let result = encoder.float_function(OpenclStd100Op::fma, &[left, right, addend]);
        Ok(Some(result))
    }
}

fn is_product_that_may_fuse(term: &Value) -> bool {
    term.operation() == Some(Operation::Float(FloatOperation::Multiply))
        && term.as_instruction().is_some_and(Instruction::may_fuse)
}
