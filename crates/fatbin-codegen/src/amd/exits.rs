//! Makes a panic happen where it stands.
//!
//! The lanes of a wave share one program counter. When some take a branch that never comes back, the
//! back end masks them off and runs that branch last, after every loop and barrier of the others. By
//! then a later panic may have taken the record, or the wave may be waiting for the masked lane for
//! ever.
//!
//! So each such branch is made to look like one that comes back:
//!
//! ```text
//! if bad { report; unreachable }    becomes    if bad { report }
//! rest                                         rest
//! ```
//!
//! The back end must now run the report before the rest. It ends the whole wave, so the rest never
//! runs after it. That also spares a loop the masks that track which lanes have left. This must come
//! after the optimiser, which learns from a check that its condition holds from there on.

use std::collections::{HashMap, HashSet};

use crate::backend::Dialect;
use crate::editing::value_from;
use crate::graphs::{self, Graph};
use crate::llvm::{Block, Builder, Function, Opcode, Value};
use crate::symbols;

/// A branch into blocks from which a thread can no longer return, nor wait for another.
struct DoomedEdge<'m> {
    from: Block<'m>,
    /// Which of the successors of `from` it is.
    index: usize,
    /// The first of its blocks comes first.
    blocks: Vec<Block<'m>>,
    /// Where the lanes go that do not take it.
    other_way: Option<Block<'m>>,
}

pub fn make_immediate(function: Function, dialect: &Dialect) {
    let blocks = function.blocks();
    if !blocks.iter().any(|&block| ends_in_panic(block)) {
        return;
    }
    let flow = graphs::control_flow(function);
    let mut goals = blocks.clone();
    goals.retain(|&block| returns_or_waits(block, dialect));
    let live = graphs::before(&flow, goals);
    if live.is_empty() {
        return;
    }
    // Several branches may share the blocks of one panic, and each must come back to its own place.
    for edge in doomed_edges(&blocks, &flow, &live) {
        edge.give_own_copy();
    }
    for block in blocks.into_iter().filter(|block| !live.contains(block)) {
        for instruction in block.instructions() {
            instruction.erase();
        }
        Builder::at_end_of(block).unreachable();
    }
}

fn ends_in_panic(block: Block) -> bool {
    match block.instructions()[..] {
        [.., call, end] => end.opcode() == Opcode::Unreachable && call.is_call_to(symbols::REPORT),
        _ => false,
    }
}

fn returns_or_waits(block: Block, dialect: &Dialect) -> bool {
    block.instructions().into_iter().any(|instruction| {
        instruction.opcode() == Opcode::Return
            || instruction.is_call_to(dialect.barrier)
            || instruction.is_call_to(symbols::LEAVE_IF_SET)
    })
}

fn doomed_edges<'m>(
    blocks: &[Block<'m>],
    flow: &Graph<Block<'m>>,
    live: &HashSet<Block<'m>>,
) -> Vec<DoomedEdge<'m>> {
    let mut edges = Vec::new();
    for &from in blocks.iter().filter(|block| live.contains(block)) {
        let successors = from.successors();
        let other_way = successors.iter().copied().find(|to| live.contains(to));
        for (index, to) in successors.into_iter().enumerate() {
            if !live.contains(&to) {
                let blocks = graphs::in_order_from(flow, to);
                edges.push(DoomedEdge {
                    from,
                    index,
                    blocks,
                    other_way,
                });
            }
        }
    }
    edges
}

impl<'m> DoomedEdge<'m> {
    fn give_own_copy(&self) {
        let function = self.from.function();
        let mut block_copies = HashMap::new();
        let mut value_copies = HashMap::new();
        for &block in &self.blocks {
            let copy = function.append_block();
            block_copies.insert(block, copy);
            value_copies.insert(block.as_value(), copy.as_value());
        }

        let mut instructions = Vec::new();
        for &block in &self.blocks {
            let builder = Builder::at_end_of(block_copies[&block]);
            for original in block.instructions() {
                let copy = match original.opcode() {
                    Opcode::Phi => builder.phi(original.ty()),
                    _ => builder.copy(original),
                };
                value_copies.insert(*original, *copy);
                instructions.push((original, copy));
            }
        }

        // A loop can use a value before it is made, so operands wait until all copies are there.
        let copy_of = |value: Value<'m>| value_copies.get(&value).copied().unwrap_or(value);
        for (original, copy) in instructions {
            if original.opcode() != Opcode::Phi {
                for (index, operand) in original.operands().into_iter().enumerate() {
                    copy.set_operand(index, copy_of(operand));
                }
                continue;
            }
            if original.block() == self.blocks[0] {
                copy.add_incoming(self.from, value_from(original, self.from));
            }
            for (block, value) in original.incoming() {
                if let Some(&block_copy) = block_copies.get(&block) {
                    copy.add_incoming(block_copy, copy_of(value));
                }
            }
        }

        let first_copy = block_copies[&self.blocks[0]];
        self.from.set_successor(self.index, first_copy);
        for block in &self.blocks {
            self.rejoin(block_copies[block]);
        }
    }

    /// If `block` ends in a panic, lets it go on to where the other lanes go.
    fn rejoin(&self, block: Block<'m>) {
        let Some(other_way) = self.other_way else {
            return;
        };
        if !ends_in_panic(block) {
            return;
        }
        block.terminator().erase();
        Builder::at_end_of(block).jump(other_way);
        for instruction in other_way.instructions() {
            if instruction.opcode() == Opcode::Phi {
                instruction.add_incoming(block, value_from(instruction, self.from));
            }
        }
    }
}
