//! One check, and the changes that can be made to it.

use std::collections::HashSet;

use super::ways::two_ways_from;
use crate::editing::change_predecessor;
use crate::llvm::{Block, Builder, Instruction, Module, Value};

#[derive(Clone, Copy)]
pub struct Check<'m> {
    /// The check is its last instruction.
    pub block: Block<'m>,
    /// Which of the block's two successors panics. The first is taken if the condition holds.
    pub(super) failing_way: usize,
}

impl<'m> Check<'m> {
    pub fn at_end_of(block: Block<'m>, can_go_on: &HashSet<Block<'m>>) -> Option<Self> {
        let [then, otherwise] = two_ways_from(block)?;
        let failing_way = match (can_go_on.contains(&then), can_go_on.contains(&otherwise)) {
            (false, true) => 0,
            (true, false) => 1,
            _ => return None,
        };
        Some(Self { block, failing_way })
    }

    pub fn condition(self) -> Value<'m> {
        self.block.terminator().operands()[0]
    }

    pub fn failure(self) -> Block<'m> {
        self.block.successors()[self.failing_way]
    }

    pub fn success(self) -> Block<'m> {
        self.block.successors()[1 - self.failing_way]
    }

    /// Works out whether the check fails, just before `place`.
    pub fn fails(self, module: &'m Module, place: Instruction<'m>) -> Value<'m> {
        self.flip_if_needed(module, self.condition(), place)
    }

    /// From now on the check fails if `fails` holds, and then leads to `failure`. The phis of the block
    /// that it led to are left to the caller.
    pub fn redirect(self, module: &'m Module, fails: Value<'m>, failure: Block<'m>) {
        let branch = self.block.terminator();
        branch.set_operand(0, self.flip_if_needed(module, fails, branch));
        self.block.set_successor(self.failing_way, failure);
    }

    /// Tells the back end to keep the failure out of the way of the code that runs.
    pub fn mark_unlikely(self, module: &'m Module) {
        let mut weights = [module.integer(32).constant(1 << 20); 2];
        weights[self.failing_way] = module.integer(32).constant(1);
        self.block.terminator().set_weights(&weights);
    }

    /// Between the branch's condition and whether it fails, in either direction.
    fn flip_if_needed(
        self,
        module: &'m Module,
        value: Value<'m>,
        place: Instruction<'m>,
    ) -> Value<'m> {
        if self.failing_way == 0 {
            return value;
        }
        let [no, yes] = [0, 1].map(|bit| module.integer(1).constant(bit));
        Builder::before(place).select(value, no, yes)
    }

    /// Ends `block`, which is empty, with a copy of this check that goes on to `success`. The copy takes
    /// this check's place in the phis of the failure, so this check must no longer lead there.
    pub fn move_to(self, block: Block<'m>, success: Block<'m>) {
        Builder::at_end_of(block).copy(self.block.terminator());
        block.set_successor(1 - self.failing_way, success);
        change_predecessor(self.failure(), self.block, block);
    }
}
