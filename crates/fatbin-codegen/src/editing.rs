//! Changes to the control flow that LLVM's C API lacks.

use std::collections::HashMap;

use crate::llvm::{Block, Builder, Instruction, Opcode, Value};

/// Moves `first` and all after it to a new block, to which their old one then jumps.
pub fn split_before(first: Instruction) -> Block {
    let block = first.block();
    let rest = block.function().append_block();
    for successor in block.successors() {
        change_predecessor(successor, block, rest);
    }
    let builder = Builder::at_end_of(rest);
    let instructions = block.instructions().into_iter();
    for instruction in instructions.skip_while(|&one| one != first) {
        builder.take(instruction);
    }
    Builder::at_end_of(block).jump(rest);
    rest
}

/// Gives each of `blocks` a copy, and has the copies lead to each other as they do. None may have a phi, or use a
/// value of another of them.
pub fn copy_blocks<'m>(blocks: &[Block<'m>]) -> HashMap<Block<'m>, Block<'m>> {
    let mut copies = HashMap::new();
    for &block in blocks {
        let copy = block.function().append_block();
        let builder = Builder::at_end_of(copy);
        let mut values = HashMap::new();
        for instruction in block.instructions() {
            let new = builder.copy(instruction);
            for (index, operand) in new.operands().into_iter().enumerate() {
                if let Some(&copied) = values.get(&operand) {
                    new.set_operand(index, copied);
                }
            }
            values.insert(*instruction, *new);
        }
        copies.insert(block, copy);
    }
    for block in blocks {
        redirect(copies[block], &copies);
    }
    copies
}

/// Has `block` lead to the replacement of each successor that has one. Their phis are left to the caller.
pub fn redirect<'m>(block: Block<'m>, replacements: &HashMap<Block<'m>, Block<'m>>) {
    for (index, successor) in block.successors().into_iter().enumerate() {
        if let Some(&replacement) = replacements.get(&successor) {
            block.set_successor(index, replacement);
        }
    }
}

/// Puts `new` for `old` in the phis of `block`. The API can only add to a phi, so this makes new ones.
pub fn change_predecessor<'m>(block: Block<'m>, old: Block<'m>, new: Block<'m>) {
    let instructions = block.instructions().into_iter();
    for phi in instructions.filter(|one| one.opcode() == Opcode::Phi) {
        let changed = Builder::before(phi).phi(phi.ty());
        for (from, value) in phi.incoming() {
            let from = if from == old { new } else { from };
            changed.add_incoming(from, value);
        }
        phi.replace_with(*changed);
    }
}

/// What `phi` gives to a thread that comes from `predecessor`.
pub fn value_from<'m>(phi: Instruction<'m>, predecessor: Block<'m>) -> Value<'m> {
    let mut incoming = phi.incoming().into_iter();
    let entry = incoming.find(|&(block, _)| block == predecessor);
    let (_, value) = entry.expect("a phi has a value for each predecessor");
    value
}
