//! Loaded code, with its functions and its variables.

use std::collections::BTreeMap;

use crate::codes::{NOT_FOUND, Outcome};
use crate::judge::Code;
use crate::machine::{Machine, Thing};
use crate::memory::Allocation;

pub struct Module {
    pub code: Code,
    /// The address of what was loaded, which the caller must keep.
    pub image: usize,
    /// The image's first word, to see that it was kept.
    pub first_word: u64,
    /// The address of each variable.
    pub variables: BTreeMap<String, usize>,
}

#[derive(Clone)]
pub struct Function {
    pub module: usize,
    pub name: String,
    /// How much a launch may add. Until CUDA is asked, it allows 48 KiB in all.
    pub allowed_shared_bytes: Option<usize>,
}

impl Machine {
    /// Gives the handle.
    pub fn add_function(&mut self, function: Function) -> usize {
        self.functions.push(function);
        self.functions.len()
    }

    pub fn function(&mut self, handle: usize) -> &mut Function {
        &mut self.functions[handle - 1]
    }

    /// Gives the address.
    pub fn add_variable(&mut self, contents: &[u8]) -> Outcome<usize> {
        let len = contents.len();
        let address = self.add(Thing::Memory(Allocation::filled(len, 0)))?;
        // SAFETY: the allocation is new, and has `len` bytes.
        unsafe { (address as *mut u8).copy_from(contents.as_ptr(), len) };
        Ok(address)
    }

    pub fn variable(&mut self, module: usize, name: &str) -> Outcome<&mut [u8]> {
        let Some(Thing::Module(module)) = self.find(module) else {
            panic!("the module is gone")
        };
        let address = *module.variables.get(name).ok_or(NOT_FOUND)?;
        let len = module.code.variables[name].len();
        // SAFETY: the variable has `len` bytes, and lives as long as its module. Every other use of
        // it needs the machine, which the result borrows.
        Ok(unsafe { std::slice::from_raw_parts_mut(address as *mut u8, len) })
    }
}
