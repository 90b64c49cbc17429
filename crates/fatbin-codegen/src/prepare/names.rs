//! Renames all that is internal.
//!
//! A crate may export any text as a name, and PTX takes few characters and reserves some words.
//! rustc's own names also hold hashes of cargo's settings, which must not reach the output.

use std::ffi::CStr;

use fatbin_format::text::Printed;
use fatbin_format::{PanicSites, Signature};

use crate::llvm::Module;
use crate::symbols;

/// Enough to recognise a function in a profile.
const MAX_LETTERS: usize = 100;

/// Each new name holds a `$`, as no kernel's or reserved word does, and a number of its own.
pub fn make_plain(module: &Module) {
    for (number, function) in module.defined_functions().into_iter().enumerate() {
        let name = function.name();
        if !name.starts_with(symbols::ENTRY_PREFIX) {
            let letters = symbols::readable(&name).replace("::", "$");
            let plain = |letter: char| {
                if letter.is_ascii_alphanumeric() || letter == '$' {
                    letter
                } else {
                    '_'
                }
            };
            let letters: String = letters.chars().map(plain).take(MAX_LETTERS).collect();
            function.set_name(&format!("f{number}${letters}"));
        }
    }
    let for_host = [PanicSites::SYMBOL, Printed::SYMBOL].map(CStr::to_bytes);
    for (number, global) in module.globals().into_iter().enumerate() {
        let name = global.name();
        let is_exported =
            name.starts_with(Signature::PREFIX) || for_host.contains(&name.as_bytes());
        if !is_exported && !global.belongs_to_llvm() {
            global.set_name(&format!("data${number}"));
        }
    }
}
