//! Gives each way to a meeting code of its own.
//!
//! A thread that panics before a loop goes to a meeting inside it, and so enters the loop in the middle. A compiler
//! cannot tell in which round such threads are together, and Intel's for the CPU gives up on vectorising, and with
//! that on waves. Once the way in has its own copy of the code up to the meeting, the loop begins there.

use std::collections::HashSet;

use petgraph::Direction::Incoming;
use petgraph::visit::{Dfs, NodeFiltered, Walker};

use crate::editing::{copy_blocks, redirect};
use crate::graphs;
use crate::llvm::Block;

/// All ways from `start` lead to `meeting`. Every value that crosses a block must be on the stack.
///
/// Gives the blocks that are now on those ways.
pub fn separate<'m>(start: Block<'m>, meeting: Block<'m>) -> Vec<Block<'m>> {
    let flow = graphs::control_flow(start.function());
    let before_meeting = NodeFiltered::from_fn(&flow, |block| block != meeting);
    let from = |block| Dfs::new(&before_meeting, block).iter(&before_meeting);
    let approach = Vec::from_iter(from(start));

    let mut shared = HashSet::new();
    for &block in &approach[1..] {
        let mut predecessors = flow.neighbors_directed(block, Incoming);
        if !shared.contains(&block) && predecessors.any(|other| !approach.contains(&other)) {
            shared.extend(from(block));
        }
    }
    let (to_copy, mut own): (Vec<_>, Vec<_>) =
        approach.iter().partition(|block| shared.contains(block));
    let copies = copy_blocks(&to_copy);
    for &block in &own {
        redirect(block, &copies);
    }
    own.extend(to_copy.iter().map(|block| copies[block]));
    own
}
