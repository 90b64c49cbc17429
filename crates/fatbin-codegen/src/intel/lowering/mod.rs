//! Rewrites what SPIR-V has no instruction for, in terms of what it has.
//!
//! Each such instruction becomes a call to a small function, which is written as LLVM text and then inlined. The
//! files here give the *body* of that function. Its parameters are the instruction's operands: `%a`, `%b` and so on.
//! No optimiser runs afterwards, since it would put the instructions together again.

mod atomics;
mod division;
mod floats;
mod integers;
mod memory;
mod text;

use std::collections::BTreeMap;

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::{Instruction, Module, Type, Value};

pub fn run(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    // A body may hold what needs lowering in turn.
    loop {
        let definitions = call_bodies(module, dialect);
        if definitions.is_empty() {
            return Ok(());
        }
        module.link_text(&definitions)?;
        module.run_passes("always-inline,globaldce", None)?;
    }
}

/// Gives the text of the functions that are now called.
fn call_bodies(module: &Module, dialect: &Dialect) -> String {
    // Instructions share a function if all of it but the name would be the same.
    let mut names = BTreeMap::new();
    for instruction in module.instructions() {
        let Some(body) = body_for(instruction, dialect) else {
            continue;
        };
        let operands = instruction.inputs();
        let types = Vec::from_iter(operands.iter().copied().map(Value::ty));
        let parameters = parameter_list(&types);
        let result = instruction.ty().name();
        let after_name = format!("({parameters}) alwaysinline {{\nstart:\n{body}\n}}\n");

        let next_name = format!("fatbin_lowered_{}", names.len());
        let name = names.entry((result, after_name)).or_insert(next_name);
        let function = module.declare(name, instruction.ty().function(&types));
        instruction.replace_with_call(function, &operands);
    }
    let mut definitions = String::new();
    for ((result, after_name), name) in names {
        definitions += &format!("define linkonce_odr {result} @{name}{after_name}");
    }
    definitions
}

/// Such as `i32 %a, float %b`.
fn parameter_list(types: &[Type]) -> String {
    let mut parameters = Vec::new();
    for (ty, letter) in types.iter().zip('a'..) {
        parameters.push(format!("{} %{letter}", ty.name()));
    }
    parameters.join(", ")
}

fn body_for(instruction: Instruction, dialect: &Dialect) -> Option<String> {
    if instruction.atomic_address().is_some() {
        return atomics::body_for(instruction, dialect);
    }
    let Some(callee) = instruction.callee() else {
        return division::body_for(instruction);
    };
    let name = callee.name();
    let name = name.strip_prefix("llvm.")?;
    integers::intrinsic(name, instruction)
        .or_else(|| floats::intrinsic(name, instruction))
        .or_else(|| memory::intrinsic(name, instruction))
}
