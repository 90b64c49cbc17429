//! Finds which barriers and exits must become one meeting.
//!
//! A *stop* is a block that ends in a barrier, a return or a panic. From the kernel's start, or from a barrier, threads
//! run to one of the next stops. Unless all are sure to run to the same one, those stops belong to one meeting.

use std::collections::{BTreeMap, HashSet};

use petgraph::unionfind::UnionFind;

use crate::divergence::divergent_blocks;
use crate::intel::primitives::{BARRIER, GROUP_ID};
use crate::llvm::{Block, Function, Instruction, Opcode};

/// Blocks go by their names. Unlike a handle, a name lasts through a pass.
#[derive(Default)]
pub struct Meeting {
    pub barriers: Vec<String>,
    pub exits: Vec<String>,
    /// The blocks from which every way leads here. Each is the kernel's first, or follows a barrier.
    pub starts: Vec<String>,
}

/// Each barrier of `kernel` must be the last thing that its block does.
pub fn meetings_of(kernel: Function) -> Vec<Meeting> {
    let blocks = kernel.blocks();
    let mut barriers: HashSet<_> = blocks.iter().copied().collect();
    barriers.retain(|&block| has_barrier(block));
    if barriers.is_empty() {
        return Vec::new();
    }
    let mut stops = blocks.clone();
    stops.retain(|block| barriers.contains(block) || block.successors().is_empty());
    let divergent = divergent_blocks(kernel, differs_between_threads);
    let only_some_may_reach = |&stop: &usize| {
        let is_panic = stops[stop].terminator().opcode() == Opcode::Unreachable;
        is_panic || divergent.contains(&stops[stop])
    };

    let mut groups = UnionFind::new(stops.len());
    let starts = stops.iter().flat_map(|stop| stop.successors());
    let mut starts_with_a_stop = Vec::new();
    for start in [blocks[0]].into_iter().chain(starts) {
        let next = next_stops(start, &stops);
        if next.iter().any(only_some_may_reach) {
            for &stop in &next {
                groups.union(next[0], stop);
            }
            starts_with_a_stop.push((start, next[0]));
        }
    }

    let mut meetings = BTreeMap::<usize, Meeting>::new();
    for (number, stop) in stops.iter().enumerate() {
        let meeting = meetings.entry(groups.find(number)).or_default();
        if barriers.contains(stop) {
            meeting.barriers.push(name_of(*stop));
        } else {
            meeting.exits.push(name_of(*stop));
        }
    }
    for (start, stop) in starts_with_a_stop {
        let meeting = meetings.entry(groups.find(stop)).or_default();
        meeting.starts.push(name_of(start));
    }
    let is_needed = |meeting: &Meeting| {
        !meeting.barriers.is_empty() && meeting.barriers.len() + meeting.exits.len() > 1
    };
    meetings.into_values().filter(is_needed).collect()
}

/// LLVM adds a number to make each name unique.
fn name_of(block: Block) -> String {
    let value = block.as_value();
    if value.name().is_empty() {
        value.set_name("block");
    }
    value.name()
}

fn has_barrier(block: Block) -> bool {
    let mut instructions = block.instructions().into_iter();
    instructions.any(|one| one.is_call_to(BARRIER))
}

fn differs_between_threads(call: Instruction) -> bool {
    let is_arithmetic = call.callee().is_some_and(Function::belongs_to_llvm);
    !is_arithmetic && !call.is_call_to(GROUP_ID)
}

/// The positions in `stops` of those that `start` leads to without passing another.
fn next_stops(start: Block, stops: &[Block]) -> Vec<usize> {
    let mut next = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        match stops.iter().position(|&stop| stop == block) {
            Some(position) => next.push(position),
            None => pending.extend(block.successors()),
        }
    }
    next
}
