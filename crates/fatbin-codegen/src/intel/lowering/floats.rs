//! LLVM's [intrinsics for floats](https://llvm.org/docs/LangRef.html#intrinsic-functions) that OpenCL lacks.

use super::text::{signed_limits, stem};
use crate::llvm::{Instruction, Kind, Type};

pub fn intrinsic(name: &str, call: Instruction) -> Option<String> {
    let arguments = call.arguments();
    let float = arguments.first()?.ty();
    let steps = match stem(name) {
        "fptoui.sat" => saturating_cast(float, call.ty(), false)?,
        "fptosi.sat" => saturating_cast(float, call.ty(), true)?,
        "is.fpclass" => is_of_class(float, arguments[1].as_integer()?)?,
        // A signalling NaN must count as any other, which OpenCL leaves open.
        "minnum" | "minimumnum" => choose_number(&float.name(), "olt"),
        "maxnum" | "maximumnum" => choose_number(&float.name(), "ogt"),
        _ => return None,
    };
    Some(format!("{steps}\nret {} %result", call.ty().name()))
}

fn choose_number(ty: &str, predicate: &str) -> String {
    format!(
        "%is.better = fcmp {predicate} {ty} %b, %a
         %is.nan = fcmp uno {ty} %a, 0.0
         %takes.second = or i1 %is.better, %is.nan
         %result = select i1 %takes.second, {ty} %b, {ty} %a"
    )
}

/// Rust's `as`. The limits are powers of two, which a float of 32 bits or more holds exactly.
fn saturating_cast(float: Type, integer: Type, is_signed: bool) -> Option<String> {
    let from = float.name();
    let to = integer.name();
    let (ty, widen) = match float.bits()? {
        16 => ("float", "fpext"),
        _ => (from.as_str(), "bitcast"),
    };
    let bits = integer.bits()?;
    if bits > 64 {
        return None;
    }
    let value_bits = bits - u32::from(is_signed);
    let beyond = 2_f64.powi(value_bits as i32);
    let lowest = if is_signed { -beyond } else { 0.0 };
    let cast = if is_signed { "fptosi" } else { "fptoui" };
    let limits = if is_signed {
        signed_limits(&to)
    } else {
        format!("%greatest = add {to} -1, 0\n%least = add {to} 0, 0")
    };
    // LLVM's text takes a float of any width as the bits of a double.
    let beyond = beyond.to_bits();
    let lowest = lowest.to_bits();
    Some(format!(
        "{limits}
         %x = {widen} {from} %a to {ty}
         %is.high = fcmp oge {ty} %x, {beyond:#018x}
         %is.low = fcmp olt {ty} %x, {lowest:#018x}
         %is.nan = fcmp uno {ty} %x, 0.0
         %cut = {cast} {ty} %x to {to}
         %unless.low = select i1 %is.high, {to} %greatest, {to} %cut
         %unless.nan = select i1 %is.low, {to} %least, {to} %unless.low
         %result = select i1 %is.nan, {to} 0, {to} %unless.nan"
    ))
}

/// Each class is a range of the float's bits, or for a NaN, two. `classes` has a bit for each.
fn is_of_class(float: Type, classes: u64) -> Option<String> {
    let fraction_bits = match float.as_kind() {
        Kind::Half => 10,
        Kind::BFloat => 7,
        Kind::Float => 23,
        Kind::Double => 52,
        _ => return None,
    };
    let bits = float.bits()?;
    let sign = 1_u64 << (bits - 1);
    let least_normal = 1 << fraction_bits;
    let infinity = sign - least_normal;
    let quiet_nan = infinity + least_normal / 2;
    // The magnitudes, and the classes that they are with a plus and with a minus.
    let rows = [
        (infinity + 1..quiet_nan, 0, 0),
        (quiet_nan..sign, 1, 1),
        (infinity..infinity + 1, 9, 2),
        (least_normal..infinity, 8, 3),
        (1..least_normal, 7, 4),
        (0..1, 6, 5),
    ];
    let mut steps = format!("%bits = bitcast {} %a to i{bits}\n", float.name());
    let mut so_far = String::from("false");
    for (magnitudes, with_plus, with_minus) in rows {
        let len = magnitudes.end - magnitudes.start;
        let positive = (with_plus, magnitudes.start);
        let negative = (with_minus, sign | magnitudes.start);
        for (class, first) in [positive, negative] {
            if classes >> class & 1 == 1 {
                steps += &format!(
                    "%from{first} = sub i{bits} %bits, {first}
                     %in{first} = icmp ult i{bits} %from{first}, {len}
                     %any{first} = or i1 {so_far}, %in{first}\n"
                );
                so_far = format!("%any{first}");
            }
        }
    }
    Some(steps + &format!("%result = or i1 {so_far}, false"))
}
