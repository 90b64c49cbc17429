//! Calls the routines of `fatbin-device` in place of what a back end lacks, or gets wrong.

use crate::fault::Fault;
use crate::llvm::{Builder, Function, Instruction, Module, Opcode};
use crate::symbols;

/// What slicing a `str` calls to panic. It slices the text again for its message, and so recurses.
const BAD_SLICE_OF_TEXT: &str = "core::str::slice_error_fail";

pub fn substitute(module: &Module) -> Result<(), Fault> {
    panic_without_slicing(module);
    for instruction in module.instructions() {
        let Some(name) = routine_for(instruction) else {
            continue;
        };
        let Some(routine) = module.function(&name) else {
            return Err(Fault::Unexpected(format!("`{name}` is missing")));
        };
        instruction.replace_with_call(routine, &instruction.inputs());
    }
    Ok(())
}

fn panic_without_slicing(module: &Module) {
    let Some(panic_at) = module.function(symbols::PANIC_AT) else {
        return;
    };
    let mut functions = module.functions();
    functions.retain(|function| symbols::readable(&function.name()) == BAD_SLICE_OF_TEXT);
    for call in functions.into_iter().flat_map(Function::calls) {
        // `#[track_caller]` passes the location last.
        let location = Vec::from_iter(call.arguments().pop());
        Builder::before(call).call(panic_at, &location);
        call.erase();
    }
}

fn routine_for(instruction: Instruction) -> Option<String> {
    match instruction.opcode() {
        Opcode::FloatRemainder => {
            let float = float_name(&instruction.ty().name())?;
            Some(format!("fatbin_remainder_{float}"))
        }
        Opcode::UnsignedToFloat => wide_to_float(instruction, "u128"),
        Opcode::SignedToFloat => wide_to_float(instruction, "i128"),
        Opcode::FloatToUnsigned => float_to_wide(instruction, "u128"),
        Opcode::FloatToSigned => float_to_wide(instruction, "i128"),
        Opcode::Call => {
            let callee = instruction.callee().filter(|callee| !callee.is_defined())?;
            match callee.name().as_str() {
                "memcmp" | "bcmp" => Some("fatbin_memcmp".into()),
                "strlen" => Some("fatbin_strlen".into()),
                name if name.starts_with("llvm.fptoui.sat.") => float_to_wide(instruction, "u128"),
                name if name.starts_with("llvm.fptosi.sat.") => float_to_wide(instruction, "i128"),
                _ => None,
            }
        }
        _ => None,
    }
}

fn wide_to_float(cast: Instruction, integer: &str) -> Option<String> {
    let float = float_name(&cast.ty().name())?;
    let is_wide = cast.operands()[0].ty().name() == "i128";
    is_wide.then(|| format!("fatbin_{integer}_to_{float}"))
}

fn float_to_wide(cast: Instruction, integer: &str) -> Option<String> {
    let float = float_name(&cast.operands()[0].ty().name())?;
    let is_wide = cast.ty().name() == "i128";
    is_wide.then(|| format!("fatbin_{float}_to_{integer}"))
}

/// Rust's name for one of LLVM's types.
fn float_name(ty: &str) -> Option<&'static str> {
    match ty {
        "float" => Some("f32"),
        "double" => Some("f64"),
        _ => None,
    }
}
