//! Integers of more than 64 bits. Each operation fills up the top part, and works on *limbs* of 64 bits.

use rspirv::spirv::{Op, OpenclStd100Op};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar};
use crate::llvm::{IntegerOperation, Relation, Sign};

impl Encoder {
    /// `None` for a division, which `lowering` has made a loop of.
    pub fn wide_operation(
        &mut self,
        operation: IntegerOperation,
        left: &[Part],
        right: &[Part],
    ) -> Option<Vec<Part>> {
        use IntegerOperation::*;

        let scalars = Vec::from_iter(left.iter().map(|part| part.scalar));
        let sign = match operation {
            ShiftRight(sign) => sign,
            _ => Sign::Unsigned,
        };
        let left = self.limbs(left, sign);
        let right = self.limbs(right, Sign::Unsigned);
        let mut limb_by_limb = |op| {
            let pairs = left.iter().zip(&right);
            Vec::from_iter(pairs.map(|(&left, &right)| self.apply(op, Scalar::U64, &[left, right])))
        };
        let result = match operation {
            And => limb_by_limb(Op::BitwiseAnd),
            Or => limb_by_limb(Op::BitwiseOr),
            Xor => limb_by_limb(Op::BitwiseXor),
            Add => self.with_carries(Op::IAdd, &left, &right),
            Subtract => self.with_carries(Op::ISub, &left, &right),
            Multiply => self.product(&left, &right),
            ShiftLeft => self.shifted_left(left, right[0]),
            ShiftRight(sign) => self.shifted_right(left, right[0], sign),
            Divide(_) | Remainder(_) => return None,
        };
        Some(self.regroup(&result, &scalars))
    }

    fn limbs(&mut self, parts: &[Part], sign: Sign) -> Vec<Part> {
        parts
            .iter()
            .map(|&part| self.extend(part, 64, sign))
            .collect()
    }

    /// `op` adds or subtracts.
    fn with_carries(&mut self, op: Op, left: &[Part], right: &[Part]) -> Vec<Part> {
        let wraps = if op == Op::IAdd {
            Op::ULessThan
        } else {
            Op::UGreaterThan
        };
        let mut carry = self.constant(Scalar::U64, 0);
        let mut limbs = Vec::new();
        for (&left, &right) in left.iter().zip(right) {
            let partial = self.apply(op, Scalar::U64, &[left, right]);
            let limb = self.apply(op, Scalar::U64, &[partial, carry]);
            let first_wraps = self.apply(wraps, Scalar::Bool, &[partial, left]);
            let second_wraps = self.apply(wraps, Scalar::Bool, &[limb, partial]);
            let either = self.apply(Op::LogicalOr, Scalar::Bool, &[first_wraps, second_wraps]);
            carry = self.extend(either, 64, Sign::Unsigned);
            limbs.push(limb);
        }
        limbs
    }

    fn product(&mut self, left: &[Part], right: &[Part]) -> Vec<Part> {
        let len = left.len();
        let zero = self.constant(Scalar::U64, 0);
        let mut sum = vec![zero; len];
        for (place, &factor) in left.iter().enumerate() {
            let mut lows = vec![zero; place];
            let mut highs = vec![zero; place + 1];
            for &other in &right[..len - place] {
                lows.push(self.apply(Op::IMul, Scalar::U64, &[factor, other]));
                if highs.len() < len {
                    highs.push(self.call(OpenclStd100Op::u_mul_hi, &[factor, other]));
                }
            }
            sum = self.with_carries(Op::IAdd, &sum, &lows);
            sum = self.with_carries(Op::IAdd, &sum, &highs);
        }
        sum
    }

    fn shifted_left(&mut self, mut limbs: Vec<Part>, distance: Part) -> Vec<Part> {
        let zero = self.constant(Scalar::U64, 0);
        limbs.reverse();
        let shifts = [Op::ShiftLeftLogical, Op::ShiftRightLogical];
        let mut shifted = self.shifted_to_front(&limbs, distance, zero, shifts);
        shifted.reverse();
        shifted
    }

    fn shifted_right(&mut self, limbs: Vec<Part>, distance: Part, sign: Sign) -> Vec<Part> {
        let filler = match sign {
            Sign::Unsigned => self.constant(Scalar::U64, 0),
            Sign::Signed => self.apply_with(Op::ShiftRightArithmetic, limbs[limbs.len() - 1], 63),
        };
        let shifts = [Op::ShiftRightLogical, Op::ShiftLeftLogical];
        self.shifted_to_front(&limbs, distance, filler, shifts)
    }

    /// Moves bits towards the first limb. Within a limb, `forward` does that and `back` the opposite.
    fn shifted_to_front(
        &mut self,
        limbs: &[Part],
        distance: Part,
        filler: Part,
        [forward, back]: [Op; 2],
    ) -> Vec<Part> {
        let whole_limbs = self.apply_with(Op::ShiftRightLogical, distance, 6);
        let mut moved = vec![filler; limbs.len() + 1];
        for skipped in 0..limbs.len() {
            let number = self.constant(Scalar::U64, skipped as u64);
            let is_so_many = self.apply(Op::IEqual, Scalar::Bool, &[whole_limbs, number]);
            for (place, &limb) in moved.iter_mut().zip(&limbs[skipped..]) {
                *place = self.select(is_so_many, limb, *place);
            }
        }
        let bits = self.apply_with(Op::BitwiseAnd, distance, 63);
        let other_bits = self.apply_with(Op::BitwiseXor, bits, 63);
        let mut shifted = Vec::new();
        for &[limb, next] in moved.array_windows() {
            let own = self.apply(forward, Scalar::U64, &[limb, bits]);
            // In two steps, since a shift by 64 is undefined.
            let begun = self.apply_with(back, next, 1);
            let of_next = self.apply(back, Scalar::U64, &[begun, other_bits]);
            shifted.push(self.apply(Op::BitwiseOr, Scalar::U64, &[own, of_next]));
        }
        shifted
    }

    /// The highest parts that differ decide, and only the top one has the sign.
    pub fn compare_wide(
        &mut self,
        relation: Relation,
        sign: Sign,
        left: &[Part],
        right: &[Part],
    ) -> Part {
        let mut result = self.compare_integers(relation, Sign::Unsigned, [left[0], right[0]]);
        for place in 1..left.len() {
            let pair = [left[place], right[place]];
            let sign = if place == left.len() - 1 {
                sign
            } else {
                Sign::Unsigned
            };
            let are_equal = self.compare_integers(Relation::Equal, Sign::Unsigned, pair);
            let of_these = self.compare_integers(relation, sign, pair);
            result = self.select(are_equal, result, of_these);
        }
        result
    }
}
