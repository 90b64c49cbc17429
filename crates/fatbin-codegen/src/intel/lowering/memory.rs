//! Copies and fills. SPIR-V has no fill, and no copy between ranges that overlap.
//!
//! LLVM has them as [intrinsics](https://llvm.org/docs/LangRef.html#llvm-memcpy-intrinsic).

use super::text::{resize, stem};
use crate::llvm::Instruction;

pub fn intrinsic(name: &str, call: Instruction) -> Option<String> {
    let operation = stem(name).trim_end_matches(".inline");
    if !["memcpy", "memmove", "memset"].contains(&operation) {
        return None;
    }
    let [to, source, len, ..] = call.arguments()[..] else {
        return None;
    };
    let mut alignment = call.argument_alignment(0);
    if operation != "memset" {
        alignment = alignment.min(call.argument_alignment(1));
    }
    // Only of a constant length is it known that no bytes are left over.
    let len_alignment = match len.as_integer() {
        Some(len) => 1 << len.trailing_zeros().min(3),
        None => 1,
    };
    let step = alignment.min(len_alignment);
    let piece = format!("i{}", 8 * step);
    let to = to.ty().name();
    let source = source.ty().name();

    let mut before_loop = String::new();
    let value = if operation == "memset" {
        let byte = resize("%b", 8, 8 * step as u32);
        before_loop = format!(
            "%byte = {byte}
             %ones = udiv {piece} -1, 255"
        );
        format!("%value = mul {piece} %byte, %ones")
    } else {
        format!(
            "%from = getelementptr inbounds {piece}, {source} %b, i64 %index
             %value = load {piece}, {source} %from, align {step}"
        )
    };
    let direction = if operation == "memmove" {
        format!(
            "%to.address = ptrtoint {to} %a to i64
             %from.address = ptrtoint {source} %b to i64
             %goes.down = icmp ugt i64 %to.address, %from.address"
        )
    } else {
        "%goes.down = or i1 false, false".into()
    };
    let bytes = resize("%c", len.ty().bits()?, 64);
    let shift = step.ilog2();
    Some(format!(
        "  {before_loop}
           {direction}
           %bytes = {bytes}
           %count = lshr i64 %bytes, {shift}
           %last = sub i64 %count, 1
           %is.empty = icmp eq i64 %count, 0
           br i1 %is.empty, label %end, label %step
         step:
           %done = phi i64 [0, %start], [%next.done, %step]
           %from.end = sub i64 %last, %done
           %index = select i1 %goes.down, i64 %from.end, i64 %done
           {value}
           %to = getelementptr inbounds {piece}, {to} %a, i64 %index
           store {piece} %value, {to} %to, align {step}
           %next.done = add i64 %done, 1
           %has.more = icmp ult i64 %next.done, %count
           br i1 %has.more, label %step, label %end
         end:
           ret void"
    ))
}
