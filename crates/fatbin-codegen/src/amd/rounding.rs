//! Keeps the rounding of an `f32` that is then rounded to an `f16`.
//!
//! The back end makes one instruction, `v_fma_mixlo_f16`, of a product and its conversion. That adds
//! a zero, which turns -0.0 into 0.0, and nothing promises that it rounds twice as the program does.

use crate::llvm::{Builder, Instruction, Kind, Module, Type};

pub fn keep_before_narrowing(module: &Module) {
    for conversion in module.instructions() {
        if !is_narrowing(conversion) {
            continue;
        }
        let wide = conversion.operands()[0];
        let ty = wide.ty();
        let name = format!("llvm.arithmetic.fence.{}", suffix_for(ty));
        let fence = module.declare(&name, ty.function(&[ty]));
        let fenced = Builder::before(conversion).call(fence, &[wide]);
        conversion.set_operand(0, *fenced);
    }
}

/// How an intrinsic's name ends for `float`, or for a vector of them.
fn suffix_for(ty: Type) -> String {
    match ty.as_kind() {
        Kind::Vector(_, len) => format!("v{len}f32"),
        _ => "f32".into(),
    }
}

/// Whether it makes a `half` of a `float`, alone or in a vector.
fn is_narrowing(instruction: Instruction) -> bool {
    let [operand] = instruction.operands()[..] else {
        return false;
    };
    let result = instruction.ty().name();
    let is_of_halves = result == "half" || result.ends_with("x half>");
    is_of_halves && operand.ty().name() == result.replace("half", "float")
}
