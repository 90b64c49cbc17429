//! Where a thread can go without being bound to panic.

use std::collections::HashSet;

use crate::graphs::{self, Graph};
use crate::llvm::{Block, Opcode};

/// The blocks that are not bound to end in a panic: they lead to a return, or to a loop.
pub fn blocks_that_can_go_on<'m>(flow: &Graph<Block<'m>>) -> HashSet<Block<'m>> {
    let mut goals = returning_blocks(flow);
    goals.extend(graphs::cycles(flow).concat());
    graphs::before(flow, goals)
}

pub fn returning_blocks<'m>(flow: &Graph<Block<'m>>) -> Vec<Block<'m>> {
    let returns = |block: &Block| block.terminator().opcode() == Opcode::Return;
    flow.nodes().filter(returns).collect()
}

/// Where a thread may go from `block` without being bound to panic.
pub fn ways_on<'m>(block: Block<'m>, can_go_on: &HashSet<Block<'m>>) -> Vec<Block<'m>> {
    let mut ways = block.successors();
    ways.retain(|way| can_go_on.contains(way));
    ways
}

/// The successors of a block that ends in a branch on a condition, if they differ.
pub fn two_ways_from(block: Block) -> Option<[Block; 2]> {
    let [then, otherwise] = block.successors()[..] else {
        return None;
    };
    // A `switch` may have two successors too.
    let is_branch = block.terminator().operands()[0].ty().name() == "i1";
    (is_branch && then != otherwise).then_some([then, otherwise])
}
