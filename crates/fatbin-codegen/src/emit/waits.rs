//! Ends the threads that would otherwise wait for ever for one that has panicked.
//!
//! The hardware stops counting a thread that has ended, so a barrier itself never hangs. But the
//! others go on without that thread's work, and a loop that needs it may never end. So a thread looks
//! at the panic record, and ends if it is set:
//!
//! - after a barrier, on the way into a loop whose course may depend on what other threads did;
//! - in a loop, after an atomic whose value decides a branch there, as when it spins on a flag.
//!
//! A kernel that cannot panic, or has neither, pays nothing. After a barrier only the block's own
//! panics matter, so that look stays in the nearest cache. A flag in shared memory would be as quick,
//! but its four bytes could halve the number of blocks that fit a compute unit.

use std::collections::HashSet;

use petgraph::visit::{Control, DfsEvent, NodeFiltered, depth_first_search};

use crate::backend::Dialect;
use crate::checks::{blocks_that_can_go_on, ways_on};
use crate::graphs::{self, Graph};
use crate::llvm::{Block, Builder, Function, Instruction, Module, Opcode, Value};
use crate::symbols::{LEAVE_IF_SET, RECORD_OF_BLOCK, RECORD_OF_DEVICE, REPORT};

pub fn end_after_panic(module: &Module, dialect: &Dialect) {
    for_each_that_can_panic(module, dialect, |kernel| {
        kernel.watch_spins();
        kernel.watch_barriers();
    });
}

/// For a vendor whose barriers end the whole block by themselves.
pub fn end_spins_after_panic(module: &Module, dialect: &Dialect) {
    for_each_that_can_panic(module, dialect, |kernel| kernel.watch_spins());
}

fn for_each_that_can_panic(module: &Module, dialect: &Dialect, watch: impl Fn(&Kernel)) {
    let can_panic = graphs::before(&graphs::calls(module), module.function(REPORT));
    for function in module.defined_functions() {
        if can_panic.contains(&function) {
            let flow = graphs::control_flow(function);
            let can_go_on = blocks_that_can_go_on(&flow);
            let kernel = Kernel {
                module,
                dialect,
                function,
                flow,
                can_go_on,
                can_panic: &can_panic,
            };
            watch(&kernel);
        }
    }
}

/// A function that can panic. Barriers and atomics have all been inlined into entry points.
struct Kernel<'m, 'a> {
    module: &'m Module<'m>,
    dialect: &'a Dialect,
    function: Function<'m>,
    flow: Graph<Block<'m>>,
    /// The blocks that are not bound to end in a panic.
    can_go_on: HashSet<Block<'m>>,
    can_panic: &'a HashSet<Function<'m>>,
}

impl<'m> Kernel<'m, '_> {
    /// Reads the record before one instruction, and acts on it before another.
    fn watch(&self, record: &str, read_before: Instruction<'m>, act_before: Instruction<'m>) {
        let number = self.module.integer(32);
        let read = self.module.declare(record, number.function(&[]));
        let leave_type = self.module.void().function(&[number]);
        let leave = self.module.declare(LEAVE_IF_SET, leave_type);
        let code = Builder::before(read_before).call(read, &[]);
        Builder::before(act_before).call(leave, &[*code]);
    }

    fn watch_spins(&self) {
        for cycle in graphs::cycles(&self.flow) {
            let deciding = self.deciding_values(&cycle);
            for block in cycle {
                let mut atomics = block.instructions();
                atomics.retain(|one| one.is_atomic() && deciding.contains(one));
                let Some(&first) = atomics.first() else {
                    continue;
                };
                let block_scope = self.dialect.block_scope;
                let is_within_block = atomics.iter().all(|one| one.has_scope(block_scope));
                let record = if is_within_block {
                    RECORD_OF_BLOCK
                } else {
                    RECORD_OF_DEVICE
                };
                self.watch(record, first, block.terminator());
            }
        }
    }

    /// What the branches in `cycle` depend on, as far as it is worked out there. Checks are left out.
    fn deciding_values(&self, cycle: &[Block<'m>]) -> HashSet<Instruction<'m>> {
        let members: HashSet<_> = cycle.iter().copied().collect();
        let branches = cycle.iter().filter(|&&block| self.has_a_choice(block));
        let mut pending: Vec<_> = branches.map(|block| block.terminator()).collect();
        let mut deciding = HashSet::new();
        while let Some(instruction) = pending.pop() {
            if !members.contains(&instruction.block()) {
                continue;
            }
            if deciding.insert(instruction) {
                let operands = instruction.operands().into_iter();
                pending.extend(operands.filter_map(Value::as_instruction));
            }
        }
        deciding
    }

    /// Whether `block` ends in a branch that is no check.
    fn has_a_choice(&self, block: Block<'m>) -> bool {
        ways_on(block, &self.can_go_on).len() >= 2
    }

    /// The blocks from the first branch on that depends on memory or on other lanes. A loop elsewhere
    /// only counts, and ends when it would have without the panic.
    fn blocks_steered_by_others(&self) -> HashSet<Block<'m>> {
        let mut pending = self.function.instructions();
        pending.retain(|&instruction| may_come_from_others(instruction));
        let mut dependent = HashSet::new();
        while let Some(instruction) = pending.pop() {
            if dependent.insert(instruction) {
                let users = instruction.users().into_iter();
                pending.extend(users.filter_map(Value::as_instruction));
            }
        }
        let mut branches = self.function.blocks();
        branches.retain(|&block| self.has_a_choice(block));
        branches.retain(|block| dependent.contains(&block.terminator()));
        graphs::after(&self.flow, branches)
    }

    fn watch_barriers(&self) {
        let steered = self.blocks_steered_by_others();
        let blocks = self.function.blocks();
        let exits = blocks.iter().filter(|&&block| self.can_end_thread(block));
        let after_an_exit = graphs::after(&self.flow, exits.copied());
        let mut candidates = blocks;
        candidates.retain(|block| after_an_exit.contains(block));
        candidates.retain(|&block| self.barrier_of(block).is_some());

        // One look serves all the barriers that must come past it to get to a loop.
        let mut watched: HashSet<_> = candidates.iter().copied().collect();
        for block in candidates {
            watched.remove(&block);
            if !self.leads_to_loop(block, &watched, &steered) {
                continue;
            }
            watched.insert(block);
            let mut after_barrier = self.barrier_of(block).expect("it is a candidate").next();
            while after_barrier.opcode() == Opcode::Fence {
                after_barrier = after_barrier.next();
            }
            // The load has the rest of the block to arrive.
            self.watch(RECORD_OF_BLOCK, after_barrier, block.terminator());
        }
    }

    /// Whether a thread may end in `block`, or branch from it to where it must.
    fn can_end_thread(&self, block: Block<'m>) -> bool {
        let mut instructions = block.instructions().into_iter();
        let mut successors = block.successors().into_iter();
        instructions.any(|one| self.may_not_return(one))
            || successors.any(|to| !self.can_go_on.contains(&to))
    }

    fn may_not_return(&self, instruction: Instruction<'m>) -> bool {
        let Some(callee) = instruction.callee() else {
            return false;
        };
        self.can_panic.contains(&callee) || callee.name() == LEAVE_IF_SET
    }

    /// The first barrier in `block` that no panic in that block comes after, or else its last.
    fn barrier_of(&self, block: Block<'m>) -> Option<Instruction<'m>> {
        let mut chosen = None;
        let mut is_outdated = true;
        for instruction in block.instructions() {
            if instruction.is_call_to(self.dialect.barrier) && is_outdated {
                chosen = Some(instruction);
                is_outdated = false;
            }
            is_outdated |= self.may_not_return(instruction);
        }
        chosen
    }

    /// Whether a thread can get from `start` to a loop that others may steer, past no block that is `watched`.
    fn leads_to_loop(
        &self,
        start: Block<'m>,
        watched: &HashSet<Block<'m>>,
        steered: &HashSet<Block<'m>>,
    ) -> bool {
        let unwatched = NodeFiltered::from_fn(&self.flow, |block| !watched.contains(&block));
        let stop_at_loop = |event| match event {
            DfsEvent::BackEdge(_, header) if steered.contains(&header) => Control::Break(()),
            DfsEvent::Discover(block, _) if calls_unknown_loop(block) => Control::Break(()),
            _ => Control::Continue,
        };
        let outcome = depth_first_search(&unwatched, [start], stop_at_loop);
        matches!(outcome, Control::Break(()))
    }
}

fn may_come_from_others(instruction: Instruction) -> bool {
    match instruction.opcode() {
        Opcode::Call => {
            let is_local =
                |callee: Function| callee.belongs_to_llvm() && !callee.has_flag("convergent");
            !instruction.callee().is_some_and(is_local)
        }
        opcode => opcode == Opcode::Load || instruction.is_atomic(),
    }
}

/// Whether `block` calls a function that LLVM cannot show to end.
fn calls_unknown_loop(block: Block) -> bool {
    let instructions = block.instructions().into_iter();
    let mut callees = instructions.filter_map(Instruction::callee);
    callees.any(|callee| callee.is_defined() && !callee.has_flag("willreturn"))
}
