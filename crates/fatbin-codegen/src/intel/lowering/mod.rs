//! Rewrites what SPIR-V has no instruction for, in terms of what it has.
//!
//! Each such instruction becomes a call to a small function, which is written as LLVM text and then inlined. The
//! files here give the *body* of that function. Its parameters are the instruction's operands: `%a`, `%b` and so on.
//! No optimiser runs afterwards, since it would put the instructions together again.

mod atomics;
mod floats;
mod integers;
mod memory;
mod text;

use std::collections::BTreeMap;

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::{Builder, Instruction, Module, Opcode, Value};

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
    let mut names = BTreeMap::new();
    for instruction in module.instructions() {
        let Some(body) = body_for(instruction, dialect) else {
            continue;
        };
        let operands = match instruction.opcode() {
            Opcode::Call => instruction.arguments(),
            _ => instruction.operands(),
        };
        let types = Vec::from_iter(operands.iter().copied().map(Value::ty));
        let parameters = types.iter().zip('a'..);
        let parameters =
            Vec::from_iter(parameters.map(|(ty, letter)| format!("{} %{letter}", ty.name())));
        let result = instruction.ty().name();
        let rest = format!(
            "({}) alwaysinline {{\nstart:\n{body}\n}}\n",
            parameters.join(", ")
        );

        let next_name = format!("fatbin_lowered_{}", names.len());
        let name = names.entry((result, rest)).or_insert(next_name);
        let function = module.declare(name, instruction.ty().function(&types));
        instruction.replace_with(*Builder::before(instruction).call(function, &operands));
    }
    let define = |((result, rest), name)| format!("define linkonce_odr {result} @{name}{rest}");
    names.into_iter().map(define).collect()
}

fn body_for(instruction: Instruction, dialect: &Dialect) -> Option<String> {
    if instruction.atomic_address().is_some() {
        return atomics::body_for(instruction, dialect);
    }
    let Some(callee) = instruction.callee() else {
        return integers::wide_division(instruction);
    };
    let name = callee.name();
    let name = name.strip_prefix("llvm.")?;
    integers::intrinsic(name, instruction)
        .or_else(|| floats::intrinsic(name, instruction))
        .or_else(|| memory::intrinsic(name, instruction))
}
