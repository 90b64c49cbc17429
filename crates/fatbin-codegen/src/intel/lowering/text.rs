//! What the bodies have in common, in [LLVM's text](https://llvm.org/docs/LangRef.html).

use std::cmp::Ordering;

/// An intrinsic's name without the types that LLVM adds to it: `umax` for `umax.i32`.
pub fn stem(name: &str) -> &str {
    let is_type = |part: &str| part.contains(|letter: char| letter.is_ascii_digit());
    match name.rsplit_once('.') {
        Some((start, last)) if is_type(last) => stem(start),
        _ => name,
    }
}

/// The right side of an assignment that gives the unsigned `value` another width.
pub fn resize(value: &str, from: u32, to: u32) -> String {
    let cast = match from.cmp(&to) {
        Ordering::Less => "zext",
        Ordering::Equal => "bitcast",
        Ordering::Greater => "trunc",
    };
    format!("{cast} i{from} {value} to i{to}")
}

/// Assigns the greatest signed number of `ty` to `%greatest`, and the least to `%least`.
pub fn signed_limits(ty: &str) -> String {
    format!(
        "%greatest = lshr {ty} -1, 1
         %least = xor {ty} %greatest, -1"
    )
}

/// Assigns the magnitude of the signed `value` to `name`, and its sign to `{name}.is.negative`.
pub fn magnitude(name: &str, value: &str, ty: &str) -> String {
    format!(
        "{name}.is.negative = icmp slt {ty} {value}, 0
         {name}.negated = sub {ty} 0, {value}
         {name} = select i1 {name}.is.negative, {ty} {name}.negated, {ty} {value}"
    )
}
