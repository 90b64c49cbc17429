//! Defines what `fatbin-device` only declares: the vendor's own text, and what all vendors share.
//!
//! All of it is [LLVM's text](https://llvm.org/docs/LangRef.html).

mod halves;
mod instructions;

use super::atomics;
use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::Module;

/// Picks one of three ids. The axis is a constant by the time that code is made.
const ALONG: &str = "
define i32 @fatbin_along(i32 %axis, i32 %x, i32 %y, i32 %z) alwaysinline {
  %is.x = icmp eq i32 %axis, 0
  %is.y = icmp eq i32 %axis, 1
  %y.or.z = select i1 %is.y, i32 %y, i32 %z
  %id = select i1 %is.x, i32 %x, i32 %y.or.z
  ret i32 %id
}";

/// In the order of their numbers in `atomic.rs` of `fatbin-device`.
const OPERATIONS: [&str; 3] = ["fadd", "fmin", "fmax"];
const ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];

pub fn link(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    for text in (dialect.primitives)() {
        module.link_text(&text)?;
    }
    module.link_text(ALONG)?;
    module.link_text(include_str!("memory.ll"))?;
    module.link_text(&float_update("f32", "float"))?;
    module.link_text(&float_update("f64", "double"))?;
    module.link_text(&fence(dialect))?;
    module.link_text(include_str!("deferred.ll"))?;
    halves::link(module)?;
    instructions::define(module)
}

/// A fence, with a case for each ordering and each scope.
fn fence(dialect: &Dialect) -> String {
    // In the order of their numbers.
    let scopes = [
        dialect.block_scope,
        dialect.device_scope,
        atomics::CHOSEN_SYSTEM_SCOPE,
    ];
    let mut cases = String::new();
    let mut blocks = String::new();
    for (row, scope) in scopes.iter().enumerate() {
        for (column, ordering) in ORDERINGS.iter().enumerate().skip(1) {
            let number = row * ORDERINGS.len() + column;
            cases += &format!("i32 {number}, label %case{number}\n");
            blocks += &format!(
                "case{number}:
                   fence syncscope(\"{scope}\") {ordering}
                   ret void\n"
            );
        }
    }
    let orderings = ORDERINGS.len();
    format!(
        "define void @fatbin_fence(i32 %ordering, i32 %scope) alwaysinline {{
           %row = mul i32 %scope, {orderings}
           %number = add i32 %row, %ordering
           switch i32 %number, label %case1 [{cases}]
           {blocks}
         }}"
    )
}

/// An atomic on a float. An instruction's operation and ordering must be spelled out, so there is a
/// case for each pair, of which the optimiser keeps one.
fn float_update(rust_type: &str, ty: &str) -> String {
    let mut cases = String::new();
    let mut blocks = String::new();
    for (row, operation) in OPERATIONS.iter().enumerate() {
        for (column, ordering) in ORDERINGS.iter().enumerate() {
            let number = row * ORDERINGS.len() + column;
            cases += &format!("i32 {number}, label %case{number}\n");
            blocks += &format!(
                "case{number}:
                   %old{number} = atomicrmw {operation} ptr %address, {ty} %value {ordering}
                   ret {ty} %old{number}\n"
            );
        }
    }
    let orderings = ORDERINGS.len();
    format!(
        "define {ty} @fatbin_update_{rust_type}(
           ptr %address, i32 %operation, {ty} %value, i32 %ordering
         ) alwaysinline {{
           %row = mul i32 %operation, {orderings}
           %number = add i32 %row, %ordering
           switch i32 %number, label %case0 [{cases}]
           {blocks}
         }}"
    )
}
