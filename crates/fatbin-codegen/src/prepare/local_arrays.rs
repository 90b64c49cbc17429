//! Helps a thread's small arrays into registers. A GPU's stack is as slow as its buffers.
//!
//! An array leaves the stack once every index into it is a constant, so the loops that count through
//! one are unrolled, beyond what LLVM thinks worth it on a CPU. An array with an index that comes
//! from data stays, and is given its element type, which rustc leaves out. With that, a back end
//! whose registers can be indexed keeps it there too.

use std::collections::HashSet;

use crate::fault::Fault;
use crate::graphs;
use crate::llvm::{Block, Builder, Function, Instruction, Module, Opcode, Value};

/// All the registers that a thread can have.
const MAX_BYTES: u64 = 1024;

/// Lets a loop grow up to LLVM's option `pragma-unroll-threshold`.
const UNROLL_HINT: &str = "llvm.loop.unroll.enable";

const UNROLL: &str = "function(loop(loop-unroll-full),\
    instcombine<no-verify-fixpoint>,simplifycfg,sroa,instcombine<no-verify-fixpoint>)";

pub fn move_to_registers(module: &mut Module) -> Result<(), Fault> {
    let mut has_loops = false;
    for function in module.defined_functions() {
        has_loops |= hint_at_loops(module, function);
    }
    if has_loops {
        module.run_passes(UNROLL, None)?;
        // Later passes would take a hint that is left as a wish to unroll in part.
        for instruction in module.instructions() {
            instruction.remove_loop_hint(UNROLL_HINT);
        }
    }
    for function in module.defined_functions() {
        for array in small_arrays(module, function) {
            state_element_type(module, array);
        }
    }
    Ok(())
}

fn small_arrays<'m>(module: &Module, function: Function<'m>) -> Vec<Instruction<'m>> {
    let mut arrays = function.blocks()[0].instructions();
    arrays.retain(|instruction| {
        let ty = instruction.allocated_type();
        ty.is_some_and(|ty| module.size_of(ty) <= MAX_BYTES)
    });
    arrays
}

/// Whether any loop of `function` got the hint.
fn hint_at_loops(module: &Module, function: Function) -> bool {
    let arrays = small_arrays(module, function).into_iter();
    let headers = blocks_of_phis_behind(arrays.flat_map(addresses_in).collect());
    let flow = graphs::control_flow(function);
    let mut loops = graphs::back_edges(&flow, function.blocks()[0]);
    loops.retain(|(_, header)| headers.contains(header));
    for (latch, _) in &loops {
        latch.terminator().set_loop_hint(UNROLL_HINT);
    }
    !loops.is_empty()
}

/// The array, and every address that is worked out from it.
fn addresses_in(array: Instruction) -> Vec<Instruction> {
    let mut addresses = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![array];
    while let Some(address) = pending.pop() {
        if !seen.insert(address) {
            continue;
        }
        addresses.push(address);
        for user in address.users() {
            let gives_an_address = matches!(
                user.opcode(),
                Opcode::ElementAddress | Opcode::AddressSpaceCast | Opcode::Phi | Opcode::Select
            );
            if gives_an_address {
                pending.extend(user.as_instruction());
            }
        }
    }
    addresses
}

/// A loop's counters are phis in its first block. What comes from memory does not lead to one.
fn blocks_of_phis_behind(mut pending: Vec<Instruction>) -> HashSet<Block> {
    let mut blocks = HashSet::new();
    let mut seen = HashSet::new();
    while let Some(instruction) = pending.pop() {
        let is_from_memory = instruction.opcode() == Opcode::Load || instruction.is_atomic();
        if is_from_memory || !seen.insert(instruction) {
            continue;
        }
        if instruction.opcode() == Opcode::Phi {
            blocks.insert(instruction.block());
        }
        let operands = instruction.operands().into_iter();
        pending.extend(operands.filter_map(Value::as_instruction));
    }
    blocks
}

/// The element is the narrowest number that is loaded or stored. The size stays the same, so a
/// wrong guess changes no result.
fn state_element_type<'m>(module: &'m Module, array: Instruction<'m>) {
    let users = addresses_in(array).into_iter().flat_map(|one| one.users());
    let types = users.filter_map(|user| match user.opcode() {
        Opcode::Load => Some(user.ty()),
        Opcode::Store => Some(user.operands()[0].ty()),
        _ => None,
    });
    let numbers = types.filter(|ty| ty.is_number());
    let element = numbers.min_by_key(|&ty| module.size_of(ty));
    let (Some(element), Some(whole)) = (element, array.allocated_type()) else {
        return;
    };
    let bytes = module.size_of(whole);
    let element_bytes = module.size_of(element);
    let is_single = array.operands()[0].as_integer() == Some(1);
    if is_single && bytes > element_bytes && bytes.is_multiple_of(element_bytes) {
        let typed = Builder::before(array).alloca(element.array(bytes / element_bytes));
        typed.set_alignment(array.alignment());
        array.replace_with(*typed);
    }
}
