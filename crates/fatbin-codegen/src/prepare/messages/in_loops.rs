//! Keeps the numbers of `core`'s own checks out of loops.
//!
//! To report an index, a loop must have it. The optimiser could then no longer count in 32 bits, step a
//! pointer instead, or check once before the loop. An author's own `assert!` keeps its numbers anywhere.

use std::collections::HashSet;

use super::panic::{Panic, Slot};
use crate::graphs;
use crate::llvm::{Block, Function, Instruction, Module};
use crate::prepare::inlining;
use crate::symbols;

/// The functions that those checks call, and what is left of their messages.
const CHECKS: [(&str, &str); 3] = [
    ("core::panicking::panic_bounds_check", "index out of bounds"),
    (
        "core::slice::index::slice_index_fail",
        "range out of bounds, or it starts after its end",
    ),
    (
        "core::slice::copy_from_slice_impl::len_mismatch_fail",
        "copy_from_slice: the lengths of the slices differ",
    ),
];

const REMEDY: &str = "in a loop, only the CPU gives the numbers";

/// Such a function must stay a call until [`shorten`] has seen it.
pub fn is_check(function: Function) -> bool {
    short_message(function).is_some()
}

fn short_message(function: Function) -> Option<&'static str> {
    let name = symbols::readable(&function.name());
    let check = CHECKS.iter().find(|&&(known, _)| known == name);
    check.map(|&(_, message)| message)
}

/// Gives the checks in loops a message without numbers, and has the others inlined.
pub fn shorten(module: &Module) {
    let repeated = repeated_blocks(module);
    for function in module.defined_functions() {
        let Some(message) = short_message(function) else {
            continue;
        };
        for call in function.calls() {
            if !repeated.contains(&call.block()) {
                continue;
            }
            // `#[track_caller]` passes the location last.
            if let Some(location) = call.arguments().pop() {
                let text = Slot::text(&format!("{message} ({REMEDY})"));
                Panic::replace(module, call, location, vec![text]);
            }
        }
        inlining::force(function);
    }
}

/// The blocks of loops, those that they branch to, and those of each function that a loop may call.
fn repeated_blocks<'m>(module: &'m Module) -> HashSet<Block<'m>> {
    let mut blocks = HashSet::new();
    for function in module.defined_functions() {
        let cycles = graphs::cycles(&graphs::control_flow(function));
        blocks.extend(cycles.into_iter().flatten());
    }
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    let callees = instructions.filter_map(Instruction::callee);
    let called = graphs::after(&graphs::calls(module), callees);
    // A block that panics never comes round again, so it is not part of its loop.
    let ways_out = Vec::from_iter(blocks.iter().flat_map(|block| block.successors()));
    blocks.extend(ways_out);
    blocks.extend(called.into_iter().flat_map(Function::blocks));
    blocks
}
