//! Fits each atomic to the memory that it is in.
//!
//! Rust's atomics are for the whole system, which on a GPU means writing back caches, and loops in
//! place of instructions. A kernel's memory is its device's alone, and shared memory its block's, so
//! their scopes are narrowed. The stack is its thread's alone, and has no atomic instructions at all.

use std::collections::HashSet;

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::{Builder, Function, Instruction, Module, Opcode, Place, Value};
use crate::symbols::space;

/// The name of LLVM's default scope.
const SYSTEM_SCOPE: &str = "";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    Stack,
    Shared,
    Device,
}

pub fn legalise(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    let mut plain_versions = Vec::new();
    for atomic in module
        .instructions()
        .into_iter()
        .filter(|one| one.is_atomic())
    {
        let address = atomic.atomic_address();
        let memories = address.map(memories_behind).unwrap_or_default();
        if atomic.has_scope(SYSTEM_SCOPE) {
            let is_all_shared = memories == HashSet::from([Memory::Shared]);
            let scope = if is_all_shared {
                dialect.block_scope
            } else {
                dialect.device_scope
            };
            atomic.set_scope(scope);
        }
        if memories.contains(&Memory::Stack) {
            let is_certain = memories.len() == 1;
            plain_versions.push(bypass_on_stack(module, atomic, is_certain, dialect).name());
        }
    }
    Ok(module.run_passes_on(&plain_versions, "lower-atomic")?)
}

/// Every kind of memory that `address` may be in.
fn memories_behind(address: Value) -> HashSet<Memory> {
    let mut memories = HashSet::new();
    let mut seen = HashSet::new();
    let mut pending = vec![address];
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        let operands = value.operands();
        match (value.opcode(), value.ty().address_space()) {
            (_, Some(space::SHARED)) => memories.extend([Memory::Shared]),
            (_, Some(space::GLOBAL)) => memories.extend([Memory::Device]),
            (Opcode::Alloca, _) => memories.extend([Memory::Stack]),
            (Opcode::ElementAddress | Opcode::AddressSpaceCast, _) => pending.push(operands[0]),
            (Opcode::Select, _) => pending.extend(&operands[1..]),
            (Opcode::Phi, _) => pending.extend(operands),
            _ if value.is_constant() => memories.extend([Memory::Device]),
            // It was loaded, or made of a number.
            _ => memories.extend([Memory::Stack, Memory::Shared, Memory::Device]),
        }
    }
    memories
}

/// Replaces `atomic` by `if on_stack { plain(..) } else { atomic }`, in a function to be inlined.
///
/// It gives `plain`, which is still a copy of the atomic, for LLVM to make plain.
fn bypass_on_stack<'m>(
    module: &'m Module,
    atomic: Instruction<'m>,
    is_certain: bool,
    dialect: &Dialect,
) -> Function<'m> {
    let operands = atomic.operands();
    let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
    let new_function = || {
        let function = module.add_function("fatbin_atomic", atomic.ty().function(&types));
        function.make_internal();
        function.add_flag(Place::Function, "alwaysinline");
        function
    };

    let plain = new_function();
    let builder = Builder::at_end_of(plain.append_block());
    builder.return_result_of(builder.copy_with(atomic, &plain.parameters()));

    let either = new_function();
    let [test, on_stack, elsewhere] = [(); 3].map(|()| either.append_block());
    let builder = Builder::at_end_of(on_stack);
    builder.return_result_of(builder.call(plain, &either.parameters()));
    let builder = Builder::at_end_of(elsewhere);
    let copy = builder.copy_with(atomic, &either.parameters());
    builder.return_result_of(copy);

    let builder = Builder::at_end_of(test);
    match copy.atomic_address().filter(|_| !is_certain) {
        None => builder.jump(on_stack),
        Some(address) => {
            let pointer = module.pointer(space::GENERIC);
            let ty = module.integer(1).function(&[pointer]);
            let is_on_stack = module.declare(dialect.is_on_stack, ty);
            let answer = builder.call(is_on_stack, &[builder.cast(address, pointer)]);
            builder.branch(*answer, on_stack, elsewhere);
        }
    }

    atomic.replace_with(*Builder::before(atomic).call(either, &operands));
    plain
}
