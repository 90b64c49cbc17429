//! Finds the checks that can be made together, before the accesses between them.
//!
//! A *run* follows the way that a thread takes unless it panics. It may pass an `if` without an `else`,
//! whose conditions are then the *guards* of the checks inside.

use std::collections::HashSet;

use petgraph::Direction::Incoming;

use super::check::Check;
use super::ways::{blocks_that_can_go_on, two_ways_from};
use crate::backend::Dialect;
use crate::graphs::{self, Graph};
use crate::llvm::{Block, Function, Instruction, Opcode, Value};

/// The indices of a run are all in registers at once.
const MAX_CHECKS: usize = 16;

/// Calls that cannot fault, and that indices are often made of.
const HARMLESS_CALLS: [&str; 6] = [
    "llvm.umin.",
    "llvm.umax.",
    "llvm.smin.",
    "llvm.smax.",
    "llvm.usub.sat.",
    "llvm.uadd.sat.",
];

#[derive(Clone)]
pub struct Run<'m> {
    /// The block that ends in the first check, or in its first guard.
    pub start: Block<'m>,
    pub checks: Vec<Guarded<'m>>,
    /// What the checks need of the blocks after `start`, in order.
    pub needed: Vec<Instruction<'m>>,
    /// From `start` to the last check.
    blocks: Vec<Block<'m>>,
}

#[derive(Clone)]
pub struct Guarded<'m> {
    pub check: Check<'m>,
    /// The outermost first.
    pub guards: Vec<Guard<'m>>,
}

/// A branch that leads into an `if`, or past it.
#[derive(Clone, Copy)]
pub struct Guard<'m> {
    pub block: Block<'m>,
    /// Which of the block's two successors is inside.
    pub way_in: usize,
}

impl<'m> Guard<'m> {
    pub fn condition(self) -> Value<'m> {
        self.block.terminator().operands()[0]
    }
}

/// One check, or an `if` with all the checks in it.
struct Step<'m> {
    checks: Vec<Guarded<'m>>,
    blocks: Vec<Block<'m>>,
    next: Block<'m>,
}

/// No two share a block.
pub fn all_in<'m>(function: Function<'m>, dialect: &Dialect) -> Vec<Run<'m>> {
    let flow = graphs::control_flow(function);
    let finder = Finder {
        can_go_on: blocks_that_can_go_on(&flow),
        flow,
        dialect,
    };
    let mut runs = Vec::new();
    let mut in_a_run = HashSet::new();
    for block in graphs::in_dominance_order(&finder.flow, function.blocks()[0]) {
        if in_a_run.contains(&block) {
            continue;
        }
        if let Some(run) = finder.run_from(block) {
            in_a_run.extend(run.blocks.iter().copied());
            runs.push(run);
        }
    }
    runs
}

impl<'m> Run<'m> {
    /// Notes that the branch at the end of `old` is now at the end of `new`.
    pub fn move_branch(&mut self, old: Block<'m>, new: Block<'m>) {
        for Guarded { check, guards } in &mut self.checks {
            if check.block == old {
                check.block = new;
            }
            for guard in guards {
                if guard.block == old {
                    guard.block = new;
                }
            }
        }
    }
}

struct Finder<'m, 'd> {
    flow: Graph<Block<'m>>,
    can_go_on: HashSet<Block<'m>>,
    dialect: &'d Dialect,
}

impl<'m> Finder<'m, '_> {
    /// `None` unless it has two steps or more. The checks of a lone `if` make a run inside it.
    fn run_from(&self, start: Block<'m>) -> Option<Run<'m>> {
        let first = self.step_from(start)?;
        let empty = Run {
            start,
            checks: Vec::new(),
            needed: Vec::new(),
            blocks: Vec::new(),
        };
        let mut run = self.longer(&empty, &first)?;
        let mut next = first.next;
        while self.follows_only(next, &run.blocks)
            && let Some(step) = self.step_from(next)
            && let Some(longer) = self.longer(&run, &step)
        {
            run = longer;
            next = step.next;
        }
        (run.checks.len() > first.checks.len()).then_some(run)
    }

    /// Whether a thread comes to `block` only from `earlier`, and may skip it.
    fn follows_only(&self, block: Block<'m>, earlier: &[Block<'m>]) -> bool {
        let mut predecessors = self.flow.neighbors_directed(block, Incoming);
        let mut instructions = block.instructions().into_iter();
        !earlier.contains(&block)
            && predecessors.all(|predecessor| earlier.contains(&predecessor))
            && instructions.all(|one| can_be_skipped(one, self.dialect))
    }

    fn step_from(&self, block: Block<'m>) -> Option<Step<'m>> {
        let Some(check) = Check::at_end_of(block, &self.can_go_on) else {
            let mut ways_past = two_ways_from(block)?.into_iter();
            return ways_past.find_map(|past| self.step_over_if(block, past));
        };
        let guards = Vec::new();
        Some(Step {
            checks: vec![Guarded { check, guards }],
            blocks: vec![block],
            next: check.success(),
        })
    }

    /// `None` unless all ways from `start` lead to `past` or to a panic, and there is a check on them.
    fn step_over_if(&self, start: Block<'m>, past: Block<'m>) -> Option<Step<'m>> {
        let mut checks = Vec::new();
        let mut guards = Vec::new();
        let mut blocks = Vec::new();
        let mut block = start;
        while block != past {
            if !blocks.is_empty() && !self.follows_only(block, &blocks) {
                return None;
            }
            blocks.push(block);
            block = if let Some(check) = Check::at_end_of(block, &self.can_go_on) {
                let guards = guards.clone();
                checks.push(Guarded { check, guards });
                check.success()
            } else if block.successors() == [past] {
                past
            } else {
                let ways = two_ways_from(block)?;
                let way_in = 1 - ways.iter().position(|&way| way == past)?;
                guards.push(Guard { block, way_in });
                ways[way_in]
            };
        }
        if checks.is_empty() {
            return None;
        }
        Some(Step {
            checks,
            blocks,
            next: past,
        })
    }

    /// `None` if the step's checks cannot be made at the start, because they need a load, say.
    fn longer(&self, run: &Run<'m>, step: &Step<'m>) -> Option<Run<'m>> {
        let mut run = run.clone();
        run.checks.extend(step.checks.iter().cloned());
        run.blocks.extend(&step.blocks);
        if run.checks.len() > MAX_CHECKS {
            return None;
        }
        let mut pending = Vec::new();
        for Guarded { check, guards } in &step.checks {
            pending.extend(values_for_failure(*check, &self.flow));
            pending.push(check.condition());
            for guard in guards {
                pending.push(guard.condition());
            }
        }
        let later_blocks = run.blocks[1..].iter();
        let mut later = Vec::from_iter(later_blocks.flat_map(|block| block.instructions()));
        let candidates: HashSet<_> = later.iter().copied().collect();
        let mut needed: HashSet<_> = run.needed.iter().copied().collect();
        while let Some(value) = pending.pop() {
            let Some(instruction) = value.as_instruction() else {
                continue;
            };
            if !candidates.contains(&instruction) {
                continue;
            }
            if needed.insert(instruction) {
                pending.extend(instruction.operands());
            }
        }
        later.retain(|one| needed.contains(one));
        if !later.iter().all(|&one| can_run_early(one)) {
            return None;
        }
        run.needed = later;
        Some(run)
    }
}

/// What the panic of `check` uses, such as the index for its message.
fn values_for_failure<'m>(check: Check<'m>, flow: &Graph<Block<'m>>) -> Vec<Value<'m>> {
    let blocks = graphs::in_order_from(flow, check.failure());
    let mut values = Vec::new();
    for instruction in blocks.iter().flat_map(|block| block.instructions()) {
        if instruction.opcode() != Opcode::Phi {
            values.extend(instruction.operands());
            continue;
        }
        for (from, value) in instruction.incoming() {
            if from == check.block || blocks.contains(&from) {
                values.push(value);
            }
        }
    }
    values
}

/// Whether a thread that is about to panic may leave this out. Other threads may wait for an atomic or
/// at a barrier, and a call may print or panic.
fn can_be_skipped(instruction: Instruction, dialect: &Dialect) -> bool {
    match instruction.opcode() {
        Opcode::Call => {
            let is_intrinsic = instruction.callee().is_some_and(Function::belongs_to_llvm);
            is_intrinsic && !instruction.is_call_to(dialect.barrier)
        }
        _ => !instruction.is_atomic(),
    }
}

fn can_run_early(instruction: Instruction) -> bool {
    match instruction.opcode() {
        Opcode::IntegerArithmetic | Opcode::Select | Opcode::ElementAddress => true,
        Opcode::Call => instruction.callee().is_some_and(|callee| {
            let name = callee.name();
            HARMLESS_CALLS.iter().any(|start| name.starts_with(start))
        }),
        _ => false,
    }
}
