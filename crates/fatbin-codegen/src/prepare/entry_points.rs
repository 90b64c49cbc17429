//! Makes each kernel's entry point, and hides everything else.
//!
//! A driver passes the arguments as 8-byte words, one by one. `#[kernel]` exports a function that
//! takes their address, since rustc would pass a struct to an AMD kernel by pointer. The entry point
//! is that function with the words as its parameters, which it first puts on its stack.

use fatbin_format::{Signature, Word};

use crate::backend::Backend;
use crate::fault::Fault;
use crate::llvm::{Builder, Function, Module, Place};
use crate::symbols::{self, space};
use crate::target::Kernels;

pub fn make(module: &Module, kernels: &Kernels, backend: &dyn Backend) -> Result<(), Fault> {
    hide_all(module);
    for (name, signature) in kernels {
        let body = module.function(&format!("{}{name}", symbols::BODY_PREFIX));
        let Some(body) = body else {
            return Err(Fault::Unexpected(format!("`{name}` has no body")));
        };
        let entry_point = taking_words(module, body, signature);
        entry_point.set_name(&symbols::entry_point(name));
        entry_point.set_convention(backend.dialect().kernel_convention);
        entry_point.export();
        backend.limit_block(entry_point, signature.max_block_threads());
        if let Some(signature) = module.global(&Signature::symbol(name)) {
            signature.export();
        }
    }
    Ok(())
}

/// Nothing outside the module can use a crate's exports, so the optimiser may have them.
fn hide_all(module: &Module) {
    for function in module.defined_functions() {
        function.make_internal();
    }
    for global in module.globals() {
        if global.is_defined() && !global.belongs_to_llvm() {
            global.make_internal();
        }
    }
}

fn taking_words<'m>(module: &'m Module, body: Function<'m>, signature: &Signature) -> Function<'m> {
    let number = module.integer(64);
    let generic_pointer = module.pointer(space::GENERIC);
    let words: Vec<_> = signature.words().collect();
    let type_of = |word: &Word| match word {
        Word::Value => number,
        Word::Pointer | Word::ReadOnlyPointer => module.pointer(space::GLOBAL),
    };
    let entry_point = body.move_body(&Vec::from_iter(words.iter().map(type_of)));

    let builder = Builder::before(entry_point.instructions()[0]);
    let array = *builder.alloca(number.array(words.len() as u64));
    for (position, parameter) in entry_point.parameters().into_iter().enumerate() {
        let place = Place::Parameter(position);
        if words[position] == Word::ReadOnlyPointer {
            // This lets the back ends load through their caches for constants.
            entry_point.add_flag(place, "noalias");
            entry_point.add_flag(place, "readonly");
        }
        let value = match words[position] {
            Word::Value => parameter,
            Word::Pointer | Word::ReadOnlyPointer => builder.cast(parameter, generic_pointer),
        };
        let element = builder.element(number, array, position);
        builder.store(value, element);
    }
    let address_of_words = builder.cast(array, generic_pointer);
    body.parameters()[0].replace_uses_with(address_of_words);
    entry_point
}
