//! Division of integers that are wider than any that SPIR-V has.

use super::text::magnitude;
use crate::llvm::{Instruction, IntegerOperation, Operation, Sign};

/// A quotient or a remainder of more than 64 bits.
pub fn body_for(instruction: Instruction) -> Option<String> {
    let bits = instruction.ty().bits().filter(|&bits| bits > 64)?;
    let (is_quotient, sign) = match instruction.operation()? {
        Operation::Integer(IntegerOperation::Divide(sign)) => (true, sign),
        Operation::Integer(IntegerOperation::Remainder(sign)) => (false, sign),
        _ => return None,
    };
    Some(match sign {
        Sign::Unsigned => long_division(bits, is_quotient),
        Sign::Signed => signed_division(&format!("i{bits}"), is_quotient),
    })
}

/// A bit at a time. The quotient takes the places of the dividend's bits as they move out.
fn long_division(bits: u32, is_quotient: bool) -> String {
    let ty = format!("i{bits}");
    let last_bit = bits - 1;
    let result = if is_quotient {
        "%next.digits"
    } else {
        "%next.rest"
    };
    format!(
        "  br label %step
         step:
           %done = phi i32 [0, %start], [%next.done, %step]
           %digits = phi {ty} [%a, %start], [%next.digits, %step]
           %rest = phi {ty} [0, %start], [%next.rest, %step]
           %top = lshr {ty} %digits, {last_bit}
           %carries = icmp slt {ty} %rest, 0
           %doubled = shl {ty} %rest, 1
           %grown = or {ty} %doubled, %top
           %is.enough = icmp uge {ty} %grown, %b
           %fits = or i1 %carries, %is.enough
           %less = sub {ty} %grown, %b
           %next.rest = select i1 %fits, {ty} %less, {ty} %grown
           %moved = shl {ty} %digits, 1
           %digit = zext i1 %fits to {ty}
           %next.digits = or {ty} %moved, %digit
           %next.done = add i32 %done, 1
           %has.more = icmp ult i32 %next.done, {bits}
           br i1 %has.more, label %step, label %end
         end:
           ret {ty} {result}"
    )
}

fn signed_division(ty: &str, is_quotient: bool) -> String {
    let dividend = magnitude("%dividend", "%a", ty);
    let divisor = magnitude("%divisor", "%b", ty);
    let opcode = if is_quotient { "udiv" } else { "urem" };
    // A remainder has the sign of the dividend alone.
    let other_sign = if is_quotient {
        "%divisor.is.negative"
    } else {
        "false"
    };
    format!(
        "{dividend}
         {divisor}
         %magnitude = {opcode} {ty} %dividend, %divisor
         %negated = sub {ty} 0, %magnitude
         %is.negative = xor i1 %dividend.is.negative, {other_sign}
         %result = select i1 %is.negative, {ty} %negated, {ty} %magnitude
         ret {ty} %result"
    )
}
