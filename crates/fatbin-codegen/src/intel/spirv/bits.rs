//! Casts that only move bits.

use rspirv::spirv::Op;

use super::encoder::Encoder;
use super::scalar::{Part, Scalar};
use crate::llvm::Sign;

impl Encoder {
    pub fn as_integer(&mut self, part: Part) -> Part {
        let scalar = Scalar::Integer(part.scalar.bits());
        match part.scalar {
            Scalar::Bool => {
                let [zero, one] = [0, 1].map(|bit| self.constant(scalar, bit));
                self.select(part, one, zero)
            }
            Scalar::Integer(_) | Scalar::BFloat => Part { scalar, ..part },
            Scalar::Half | Scalar::Float | Scalar::Double => {
                self.apply(Op::Bitcast, scalar, &[part])
            }
            Scalar::Pointer(_) => self.apply(Op::ConvertPtrToU, scalar, &[part]),
        }
    }

    /// The `scalar` that has the low bits of `integer`, and zeros where that has none.
    pub fn integer_as(&mut self, integer: Part, scalar: Scalar) -> Part {
        let mut sized = integer;
        let sized_scalar = Scalar::Integer(scalar.bits());
        if integer.scalar.held_bits() != scalar.held_bits() {
            sized = self.apply(Op::UConvert, sized_scalar, &[integer]);
        }
        sized.scalar = sized_scalar;
        if scalar.bits() < integer.scalar.bits().min(scalar.held_bits()) {
            sized = self.apply_with(Op::BitwiseAnd, sized, u64::MAX);
        }
        match scalar {
            Scalar::Bool => {
                let zero = self.constant(sized_scalar, 0);
                self.apply(Op::INotEqual, scalar, &[sized, zero])
            }
            Scalar::Integer(_) | Scalar::BFloat => Part { scalar, ..sized },
            Scalar::Half | Scalar::Float | Scalar::Double => {
                self.apply(Op::Bitcast, scalar, &[sized])
            }
            Scalar::Pointer(_) => self.apply(Op::ConvertUToPtr, scalar, &[sized]),
        }
    }

    /// `part` as an integer of `bits`, which is a width that SPIR-V has and at least its own.
    pub fn extend(&mut self, part: Part, bits: u32, sign: Sign) -> Part {
        let scalar = Scalar::Integer(bits);
        let integer = self.as_integer(part);
        let own_bits = integer.scalar.bits();
        if sign == Sign::Unsigned || own_bits == bits {
            return self.integer_as(integer, scalar);
        }
        if own_bits == integer.scalar.held_bits() {
            return self.apply(Op::SConvert, scalar, &[integer]);
        }
        let padding = u64::from(bits - own_bits);
        let wide = self.integer_as(integer, scalar);
        let at_top = self.apply_with(Op::ShiftLeftLogical, wide, padding);
        self.apply_with(Op::ShiftRightArithmetic, at_top, padding)
    }

    /// Lays `parts` end to end, with zeros after them, and cuts `scalars` from that.
    pub fn regroup(&mut self, parts: &[Part], scalars: &[Scalar]) -> Vec<Part> {
        let mut first_bit = 0;
        let mut regrouped = Vec::new();
        for &scalar in scalars {
            regrouped.push(self.cut(parts, first_bit, scalar));
            first_bit += scalar.bits();
        }
        regrouped
    }

    /// The `scalar` whose bits begin at `first_bit` of `parts`.
    fn cut(&mut self, parts: &[Part], first_bit: u32, scalar: Scalar) -> Part {
        let integer = Scalar::Integer(scalar.bits());
        let mut gathered = None;
        let mut end = 0;
        for &part in parts {
            let start = end;
            end += part.scalar.bits();
            if start == first_bit && part.scalar == scalar {
                return part;
            }
            if end <= first_bit || start >= first_bit + scalar.bits() {
                continue;
            }
            let mut piece = self.as_integer(part);
            if start < first_bit {
                piece = self.apply_with(Op::ShiftRightLogical, piece, (first_bit - start).into());
            }
            let offset = start.saturating_sub(first_bit);
            // It is cut to what will fit once it has been shifted.
            piece = self.integer_as(piece, Scalar::Integer(scalar.bits() - offset));
            piece = self.integer_as(piece, integer);
            if offset > 0 {
                piece = self.apply_with(Op::ShiftLeftLogical, piece, offset.into());
            }
            gathered = Some(match gathered {
                Some(earlier) => self.apply(Op::BitwiseOr, integer, &[earlier, piece]),
                None => piece,
            });
        }
        let gathered = gathered.unwrap_or_else(|| self.constant(integer, 0));
        self.integer_as(gathered, scalar)
    }

    pub fn sign_extend(&mut self, parts: &[Part], scalars: &[Scalar]) -> Vec<Part> {
        let (&top, lower) = parts.split_last().expect("an integer has a part");
        let top = self.extend(top, scalars[0].held_bits(), Sign::Signed);
        let mut extended = [lower, &[top]].concat();
        if extended.len() < scalars.len() {
            let signs = self.apply_with(Op::ShiftRightArithmetic, top, 63);
            extended.resize(scalars.len(), signs);
        }
        self.regroup(&extended, scalars)
    }
}
