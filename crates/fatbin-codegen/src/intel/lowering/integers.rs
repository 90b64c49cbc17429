//! LLVM's [intrinsics for integers](https://llvm.org/docs/LangRef.html#bit-manipulation-intrinsics), at any width.

use super::text::{magnitude, resize, signed_limits, stem};
use crate::llvm::{Instruction, Kind};

pub fn intrinsic(name: &str, call: Instruction) -> Option<String> {
    let Kind::Integer(bits) = call.arguments().first()?.ty().as_kind() else {
        return None;
    };
    let ty = &format!("i{bits}");
    let choose = |predicate| {
        format!(
            "%is.first = icmp {predicate} {ty} %a, %b
             %result = select i1 %is.first, {ty} %a, {ty} %b"
        )
    };
    let steps = match stem(name) {
        "smax" => choose("sgt"),
        "smin" => choose("slt"),
        "umax" => choose("ugt"),
        "umin" => choose("ult"),
        "abs" => magnitude("%result", "%a", ty),
        "scmp" => three_way_comparison('s', ty, &call.ty().name()),
        "ucmp" => three_way_comparison('u', ty, &call.ty().name()),
        "fshl" => funnel_shift(bits, true),
        "fshr" => funnel_shift(bits, false),
        "bswap" => reverse(bits, 8),
        "bitreverse" => reverse(bits, 1),
        count @ ("ctpop" | "ctlz" | "cttz") => count_bits(count, bits)?,
        other => match other.split_once('.')? {
            (operation, "with.overflow") => with_overflow(operation, bits)?,
            (operation, "sat") => saturating(operation, bits)?,
            _ => return None,
        },
    };
    Some(format!("{steps}\nret {} %result", call.ty().name()))
}

fn three_way_comparison(sign: char, ty: &str, result: &str) -> String {
    format!(
        "%is.less = icmp {sign}lt {ty} %a, %b
         %is.greater = icmp {sign}gt {ty} %a, %b
         %unless.less = zext i1 %is.greater to {result}
         %result = select i1 %is.less, {result} -1, {result} %unless.less"
    )
}

/// The other half is shifted in two steps, since a shift by the whole width is undefined.
fn funnel_shift(bits: u32, is_left: bool) -> String {
    let (own_shift, other_shift) = if is_left {
        ("shl", "lshr")
    } else {
        ("lshr", "shl")
    };
    let (own_half, other_half) = if is_left { ("%a", "%b") } else { ("%b", "%a") };
    let last_bit = bits - 1;
    format!(
        "%distance = urem i{bits} %c, {bits}
         %rest = sub i{bits} {last_bit}, %distance
         %own = {own_shift} i{bits} {own_half}, %distance
         %begun = {other_shift} i{bits} {other_half}, 1
         %other = {other_shift} i{bits} %begun, %rest
         %result = or i{bits} %own, %other"
    )
}

/// Reverses the order of groups of `unit` bits, by swapping neighbours of ever greater size.
fn reverse(bits: u32, unit: u32) -> String {
    let whole = bits.next_power_of_two().max(8);
    let mut steps = format!("%by{unit} = {}\n", resize("%a", bits, whole));
    let mut size = unit;
    while size < whole {
        let double = 2 * size;
        // The lower of each pair of groups: all ones, divided by 2^size + 1.
        steps += &format!(
            "%power{size} = shl i{whole} 1, {size}
             %divisor{size} = add i{whole} %power{size}, 1
             %mask{size} = udiv i{whole} -1, %divisor{size}
             %lower{size} = and i{whole} %by{size}, %mask{size}
             %raised{size} = shl i{whole} %lower{size}, {size}
             %shifted{size} = lshr i{whole} %by{size}, {size}
             %lowered{size} = and i{whole} %shifted{size}, %mask{size}
             %by{double} = or i{whole} %raised{size}, %lowered{size}\n"
        );
        size = double;
    }
    let padding = whole - bits;
    let result = resize("%placed", whole, bits);
    steps + &format!("%placed = lshr i{whole} %by{whole}, {padding}\n%result = {result}")
}

/// `None` for the widths that OpenCL counts in.
fn count_bits(count: &str, bits: u32) -> Option<String> {
    let zero_is_defined = if count == "ctpop" { "" } else { ", i1 false" };
    let call = |bits, value| {
        format!("call i{bits} @llvm.{count}.i{bits}(i{bits} {value}{zero_is_defined})")
    };
    let steps = match bits {
        8 | 16 | 32 | 64 => return None,
        ..64 => {
            let padding = 64 - bits;
            let correction = match count {
                "ctlz" => format!("sub i64 %counted, {padding}"),
                _ => format!("call i64 @llvm.umin.i64(i64 %counted, i64 {bits})"),
            };
            let counted = call(64, "%wide");
            format!(
                "%wide = zext i{bits} %a to i64
                 %counted = {counted}
                 %total = {correction}"
            )
        }
        _ => {
            let high_bits = bits - 64;
            let of_low = call(64, "%low");
            let of_high = call(high_bits, "%high");
            let widened = resize("%of.high.narrow", high_bits, 64);
            let total = match count {
                "ctlz" => "select i1 %high.is.zero, i64 %both, i64 %of.high",
                "cttz" => "select i1 %low.is.zero, i64 %both, i64 %of.low",
                _ => "add i64 %both, 0",
            };
            format!(
                "%low = trunc i{bits} %a to i64
                 %shifted = lshr i{bits} %a, 64
                 %high = trunc i{bits} %shifted to i{high_bits}
                 %low.is.zero = icmp eq i64 %low, 0
                 %high.is.zero = icmp eq i{high_bits} %high, 0
                 %of.low = {of_low}
                 %of.high.narrow = {of_high}
                 %of.high = {widened}
                 %both = add i64 %of.low, %of.high
                 %total = {total}"
            )
        }
    };
    Some(format!("{steps}\n%result = {}", resize("%total", 64, bits)))
}

/// Assigns `%wrapped` and `%overflows`.
fn checked(operation: &str, bits: u32) -> Option<String> {
    let ty = format!("i{bits}");
    let signed = |opcode, predicate| {
        format!(
            "%wrapped = {opcode} {ty} %a, %b
             %has.fallen = icmp slt {ty} %wrapped, %a
             %should.fall = icmp {predicate} {ty} %b, 0
             %overflows = xor i1 %has.fallen, %should.fall"
        )
    };
    let product = |extend| {
        let wide = format!("i{}", 2 * bits);
        format!(
            "%wide.a = {extend} {ty} %a to {wide}
             %wide.b = {extend} {ty} %b to {wide}
             %exact = mul {wide} %wide.a, %wide.b
             %wrapped = trunc {wide} %exact to {ty}
             %again = {extend} {ty} %wrapped to {wide}
             %overflows = icmp ne {wide} %again, %exact"
        )
    };
    Some(match operation {
        "uadd" => format!("%wrapped = add {ty} %a, %b\n%overflows = icmp ult {ty} %wrapped, %a"),
        "usub" => format!("%wrapped = sub {ty} %a, %b\n%overflows = icmp ult {ty} %a, %b"),
        "sadd" => signed("add", "slt"),
        "ssub" => signed("sub", "sgt"),
        // Intel's compiler of 2022 would make the intrinsic of a wide product again, and crashes on it at these widths.
        "umul" if bits <= 16 => format!(
            "%wrapped = mul {ty} %a, %b
             %float.a = uitofp {ty} %a to float
             %float.b = uitofp {ty} %b to float
             %nearly = fmul float %float.a, %float.b
             %overflows = fcmp oge float %nearly, {}.0",
            1 << bits
        ),
        "umul" => product("zext"),
        "smul" => product("sext"),
        _ => return None,
    })
}

fn with_overflow(operation: &str, bits: u32) -> Option<String> {
    let steps = checked(operation, bits)?;
    let pair = format!("{{ i{bits}, i1 }}");
    Some(format!(
        "{steps}
         %begun = insertvalue {pair} poison, i{bits} %wrapped, 0
         %result = insertvalue {pair} %begun, i1 %overflows, 1"
    ))
}

fn saturating(operation: &str, bits: u32) -> Option<String> {
    let steps = checked(operation, bits)?;
    let ty = format!("i{bits}");
    let limit = match operation {
        "uadd" => format!("%limit = add {ty} -1, 0"),
        "usub" => format!("%limit = add {ty} 0, 0"),
        _ => format!(
            "{}
             %limit = select i1 %should.fall, {ty} %least, {ty} %greatest",
            signed_limits(&ty)
        ),
    };
    Some(format!(
        "{steps}\n{limit}\n%result = select i1 %overflows, {ty} %limit, {ty} %wrapped"
    ))
}
