//! Arithmetic, comparisons and casts on floats. A `bfloat` is worked on as a `float`, and rounded after each step.

use rspirv::spirv::{Op, OpenclStd100Op};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar};
use crate::llvm::{FloatOperation, Relation, Sign};

impl Encoder {
    /// `part` in a type that SPIR-V has arithmetic for.
    fn as_float(&mut self, part: Part) -> Part {
        if part.scalar != Scalar::BFloat {
            return part;
        }
        let zeros = self.constant(Scalar::Integer(16), 0);
        self.regroup(&[zeros, part], &[Scalar::Float])[0]
    }

    pub fn float_to_float(&mut self, part: Part, scalar: Scalar) -> Part {
        let float = self.as_float(part);
        match scalar {
            _ if float.scalar == scalar => float,
            Scalar::BFloat => {
                let single = self.float_to_float(float, Scalar::Float);
                self.round_to_bfloat(single)
            }
            _ => self.apply(Op::FConvert, scalar, &[float]),
        }
    }

    /// To the nearest, and in a tie to the even one. That would turn some NaNs into infinity or zero.
    fn round_to_bfloat(&mut self, float: Part) -> Part {
        const QUIET_BIT: u64 = 1 << 22;
        let bits = self.as_integer(float);
        let kept = self.apply_with(Op::ShiftRightLogical, bits, 16);
        let is_odd = self.apply_with(Op::BitwiseAnd, kept, 1);
        let nearly_half = self.apply_with(Op::IAdd, is_odd, 0x7fff);
        let rounded = self.apply(Op::IAdd, Scalar::U32, &[bits, nearly_half]);
        let is_nan = self.apply(Op::IsNan, Scalar::Bool, &[float]);
        let quiet = self.apply_with(Op::BitwiseOr, bits, QUIET_BIT);
        let chosen = self.select(is_nan, quiet, rounded);
        let top = self.apply_with(Op::ShiftRightLogical, chosen, 16);
        self.integer_as(top, Scalar::BFloat)
    }

    fn as_floats(&mut self, parts: &[Part]) -> Vec<Part> {
        parts.iter().map(|&part| self.as_float(part)).collect()
    }

    pub fn float_operation(&mut self, operation: FloatOperation, operands: &[Part]) -> Part {
        let op = match operation {
            FloatOperation::Negate => Op::FNegate,
            FloatOperation::Add => Op::FAdd,
            FloatOperation::Subtract => Op::FSub,
            FloatOperation::Multiply => Op::FMul,
            FloatOperation::Divide => Op::FDiv,
        };
        let floats = self.as_floats(operands);
        let result = self.apply(op, floats[0].scalar, &floats);
        self.float_to_float(result, operands[0].scalar)
    }

    pub fn float_function(&mut self, function: OpenclStd100Op, arguments: &[Part]) -> Part {
        let floats = self.as_floats(arguments);
        let result = self.call(function, &floats);
        self.float_to_float(result, arguments[0].scalar)
    }

    pub fn compare_floats(
        &mut self,
        relation: Option<Relation>,
        if_nan: bool,
        operands: &[Part],
    ) -> Part {
        let [ordered, unordered] = match relation {
            None => [Op::Ordered, Op::Unordered],
            Some(Relation::Equal) => [Op::FOrdEqual, Op::FUnordEqual],
            Some(Relation::Unequal) => [Op::FOrdNotEqual, Op::FUnordNotEqual],
            Some(Relation::Greater) => [Op::FOrdGreaterThan, Op::FUnordGreaterThan],
            Some(Relation::GreaterOrEqual) => {
                [Op::FOrdGreaterThanEqual, Op::FUnordGreaterThanEqual]
            }
            Some(Relation::Less) => [Op::FOrdLessThan, Op::FUnordLessThan],
            Some(Relation::LessOrEqual) => [Op::FOrdLessThanEqual, Op::FUnordLessThanEqual],
        };
        let op = if if_nan { unordered } else { ordered };
        let floats = self.as_floats(operands);
        self.apply(op, Scalar::Bool, &floats)
    }

    pub fn float_to_integer(&mut self, part: Part, sign: Sign, scalar: Scalar) -> Part {
        let op = match sign {
            Sign::Unsigned => Op::ConvertFToU,
            Sign::Signed => Op::ConvertFToS,
        };
        let float = self.as_float(part);
        let integer = self.apply(op, Scalar::Integer(scalar.held_bits()), &[float]);
        self.integer_as(integer, scalar)
    }

    pub fn integer_to_float(&mut self, part: Part, sign: Sign, scalar: Scalar) -> Part {
        let op = match sign {
            Sign::Unsigned => Op::ConvertUToF,
            Sign::Signed => Op::ConvertSToF,
        };
        let integer = self.extend(part, part.scalar.held_bits(), sign);
        let first = if scalar == Scalar::BFloat {
            Scalar::Float
        } else {
            scalar
        };
        let float = self.apply(op, first, &[integer]);
        self.float_to_float(float, scalar)
    }
}
