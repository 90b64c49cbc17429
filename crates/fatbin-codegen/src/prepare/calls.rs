//! Refuses calls through pointers, whose stack has no known size, and calls of what nothing defines.

use crate::fault::Fault;
use crate::llvm::Module;
use crate::symbols::{self, space};

/// More would only repeat a library's insides.
const MAX_NAMES: usize = 8;

pub fn check(module: &Module) -> Result<(), Fault> {
    for instruction in module.instructions() {
        let Some(called) = instruction.called() else {
            continue;
        };
        let is_direct = called.as_function().is_some_and(|callee| {
            // LLVM takes a call of another type than its function for one through a pointer.
            callee.function_type() == instruction.called_type()
        });
        if !is_direct && !called.is_assembly() {
            let caller = instruction.block().function();
            return Err(Fault::CallThroughPointer(symbols::readable(&caller.name())));
        }
    }
    let undefined = undefined_symbols(module);
    if undefined.is_empty() {
        Ok(())
    } else {
        Err(Fault::Undefined(undefined))
    }
}

fn undefined_symbols(module: &Module) -> Vec<String> {
    let mut declared = Vec::new();
    for function in module.functions() {
        if !function.is_defined() && !function.belongs_to_llvm() {
            declared.push(*function);
        }
    }
    for global in module.globals() {
        // The launch gives shared memory its place.
        let is_shared = global.ty().address_space() == Some(space::SHARED);
        if !global.is_defined() && !is_shared {
            declared.push(*global);
        }
    }
    let mut names = Vec::new();
    for symbol in declared {
        let name = symbols::readable(&symbol.name());
        if !symbol.users().is_empty() && !is_defined_later(&name) {
            names.push(name);
        }
    }
    names.truncate(MAX_NAMES);
    names
}

fn is_defined_later(name: &str) -> bool {
    name.starts_with(symbols::PANIC_AT) || name.starts_with(symbols::TARGET_PREFIX)
}
