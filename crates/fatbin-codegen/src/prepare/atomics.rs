//! Fits each atomic to the memory that it is in.
//!
//! Rust's atomics are for the whole system, which on a GPU means writing back caches, and loops in
//! place of instructions. A kernel's memory is its device's alone, and shared memory its block's, so
//! their scopes are narrowed, unless the kernel has chosen one. The stack is its thread's alone, and
//! has no atomic instructions at all.

use std::collections::HashSet;

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::{Builder, Function, Instruction, Module, Opcode, Place, Value};
use crate::symbols::space;

/// The name of LLVM's default scope.
const SYSTEM_SCOPE: &str = "";

/// Until this step, the scope of a fence that is meant for the system, unlike one of `core`.
pub const CHOSEN_SYSTEM_SCOPE: &str = "fatbin-system";

/// `ptr (ptr address, i32 scope)`: marks an address, and is removed here.
const IN_SCOPE: &str = "fatbin_target_in_scope";

/// `void ()`: comes before each update at system scope, for a back end that forgets the scope.
const NOTE_SYSTEM_UPDATE: &str = "fatbin_target_note_system_update";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Block,
    Device,
    System,
}

impl Scope {
    /// By the numbers in `atomic.rs` of `fatbin-device`. One that is no constant may be the widest.
    fn of_mark(mark: Instruction) -> Self {
        match mark.arguments()[1].as_integer() {
            Some(0) => Self::Block,
            Some(1) => Self::Device,
            _ => Self::System,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    Stack,
    Shared,
    Device,
}

pub fn legalise(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    let mut atomics = module.instructions();
    atomics.retain(|instruction| instruction.is_atomic());
    let marks = module.calls_to(IN_SCOPE);
    // An address that cannot be followed may have passed through any mark.
    let scopes_marked = marks.iter().map(|&mark| Scope::of_mark(mark));
    let scope_if_unknown = scopes_marked.fold(Scope::Device, Scope::max);
    let scopes = atomics.iter().map(|&one| scope_of(one, scope_if_unknown));
    let scopes: Vec<_> = scopes.collect();
    for mark in marks {
        mark.replace_with(mark.arguments()[0]);
    }

    let mut plain_versions = Vec::new();
    for (atomic, scope) in atomics.into_iter().zip(scopes) {
        let address = atomic.atomic_address();
        let memories = address.map(memories_behind).unwrap_or_default();
        let is_all_shared = memories == HashSet::from([Memory::Shared]);
        match scope {
            None => {}
            Some(_) if is_all_shared => atomic.set_scope(dialect.block_scope),
            Some(Scope::Block) => atomic.set_scope(dialect.block_scope),
            Some(Scope::Device) => atomic.set_scope(dialect.device_scope),
            Some(Scope::System) => keep_system_scope(module, atomic),
        }
        if memories.contains(&Memory::Stack) {
            let is_certain = memories.len() == 1;
            let plain = bypass_on_stack(module, atomic, is_certain, dialect);
            plain_versions.push(plain.name());
        }
    }
    Ok(module.run_passes_on(&plain_versions, "lower-atomic")?)
}

/// The scope that the kernel's author has asked for. `None` if a primitive has settled it.
fn scope_of(atomic: Instruction, if_unknown: Scope) -> Option<Scope> {
    if atomic.has_scope(CHOSEN_SYSTEM_SCOPE) {
        return Some(Scope::System);
    }
    if !atomic.has_scope(SYSTEM_SCOPE) {
        return None;
    }
    let Some(address) = atomic.atomic_address() else {
        return Some(Scope::Device);
    };
    let scope_at = |origin: Value| match origin.as_instruction() {
        Some(mark) if mark.is_call_to(IN_SCOPE) => Scope::of_mark(mark),
        _ if memory_at(origin).is_some() => Scope::Device,
        _ => if_unknown,
    };
    let widest = origins(address).into_iter().map(scope_at).max();
    Some(widest.unwrap_or(Scope::Device))
}

fn keep_system_scope(module: &Module, atomic: Instruction) {
    atomic.set_scope(SYSTEM_SCOPE);
    if atomic.opcode() == Opcode::AtomicUpdate {
        let note = module.declare(NOTE_SYSTEM_UPDATE, module.void().function(&[]));
        Builder::before(atomic).call(note, &[]);
    }
}

/// Every kind of memory that `address` may be in.
fn memories_behind(address: Value) -> HashSet<Memory> {
    let mut memories = HashSet::new();
    for origin in origins(address) {
        match memory_at(origin) {
            Some(memory) => memories.extend([memory]),
            None => memories.extend([Memory::Stack, Memory::Shared, Memory::Device]),
        }
    }
    memories
}

/// `None` for an address that was loaded, or made of a number.
fn memory_at(origin: Value) -> Option<Memory> {
    match (origin.opcode(), origin.ty().address_space()) {
        (_, Some(space::SHARED)) => Some(Memory::Shared),
        (_, Some(space::GLOBAL)) => Some(Memory::Device),
        (Opcode::Alloca, _) => Some(Memory::Stack),
        _ => origin.is_constant().then_some(Memory::Device),
    }
}

/// The values that `address` may come from, by offsets, casts and choices.
fn origins(address: Value) -> Vec<Value> {
    let mut origins = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![address];
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        let operands = value.operands();
        match (value.opcode(), value.ty().address_space()) {
            (_, Some(space::SHARED | space::GLOBAL)) => origins.push(value),
            (Opcode::ElementAddress | Opcode::AddressSpaceCast, _) => pending.push(operands[0]),
            (Opcode::Select, _) => pending.extend(&operands[1..]),
            (Opcode::Phi, _) => pending.extend(operands),
            _ => origins.push(value),
        }
    }
    origins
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
    let to_be_made_plain = builder.copy_with(atomic, &plain.parameters());
    builder.return_result_of(to_be_made_plain);

    let either = new_function();
    let [test, on_stack, elsewhere] = [(); 3].map(|()| either.append_block());
    let builder = Builder::at_end_of(on_stack);
    let call_of_plain = builder.call(plain, &either.parameters());
    builder.return_result_of(call_of_plain);
    let builder = Builder::at_end_of(elsewhere);
    let copy = builder.copy_with(atomic, &either.parameters());
    builder.return_result_of(copy);

    let builder = Builder::at_end_of(test);
    if is_certain {
        builder.jump(on_stack);
    } else {
        let address = copy.atomic_address().expect("it may be on the stack");
        let pointer = module.pointer(space::GENERIC);
        let ty = module.integer(1).function(&[pointer]);
        let is_on_stack = module.declare(dialect.is_on_stack, ty);
        let generic_address = builder.cast(address, pointer);
        let answer = builder.call(is_on_stack, &[generic_address]);
        builder.branch(*answer, on_stack, elsewhere);
    }

    atomic.replace_with_call(either, &operands);
    plain
}
