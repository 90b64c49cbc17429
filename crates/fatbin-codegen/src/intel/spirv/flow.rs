//! Blocks, branches and phis. A kernel, unlike a shader, may have any control flow.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};

use super::calls;
use super::scalar::{Part, Scalar};
use super::translator::Translator;
use crate::fault::Fault;
use crate::llvm::{Block, Instruction, Opcode};

type Labels<'m> = HashMap<Block<'m>, Word>;

impl<'m> Translator<'m, '_> {
    /// Ends the block that has been begun, and translates `blocks`, which are in the order of dominance.
    pub fn body(&mut self, blocks: &[Block<'m>]) -> Result<(), Fault> {
        let mut labels = Labels::new();
        for &block in blocks {
            labels.insert(block, self.encoder.new_id());
        }
        let first_label = Operand::IdRef(labels[&blocks[0]]);
        self.encoder.statement(Op::Branch, vec![first_label]);
        let first_position = self.encoder.blocks.len();
        for &block in blocks {
            self.encoder.begin_block(labels[&block]);
            for instruction in block.instructions() {
                if instruction == block.terminator() || calls::is_hint(instruction) {
                    continue;
                }
                let parts = match instruction.opcode() {
                    // `make_room_on_stack` has translated it.
                    Opcode::Alloca => continue,
                    Opcode::Phi => self.begin_phi(instruction)?,
                    _ => self.operation(*instruction)?,
                };
                self.values.insert(*instruction, parts);
            }
            self.leave(block, &labels)?;
        }
        for (position, &block) in (first_position..).zip(blocks) {
            self.finish_phis(block, position, &labels)?;
        }
        Ok(())
    }

    fn leave(&mut self, block: Block<'m>, labels: &Labels<'m>) -> Result<(), Fault> {
        let label = |to| Operand::IdRef(labels[&to]);
        match block.successors()[..] {
            [] => self.encoder.statement(Op::Return, Vec::new()),
            [to] => self.encoder.statement(Op::Branch, vec![label(to)]),
            [then, otherwise] if then == otherwise => {
                self.encoder.statement(Op::Branch, vec![label(then)])
            }
            [then, otherwise] => {
                let condition = self.part(block.terminator().operands()[0])?;
                let operands = vec![condition.operand(), label(then), label(otherwise)];
                self.encoder.statement(Op::BranchConditional, operands);
            }
            _ => return Err(Fault::Unexpected("a `switch` is left".into())),
        }
        Ok(())
    }

    /// Its operands may not have been translated yet.
    fn begin_phi(&mut self, phi: Instruction<'m>) -> Result<Vec<Part>, Fault> {
        let mut parts = Vec::new();
        for scalar in Scalar::all_in(phi.ty())? {
            parts.push(self.encoder.part(Op::Phi, scalar, Vec::new()));
        }
        Ok(parts)
    }

    /// `position` is that of the translated block, which begins with a phi for each part of each of those of `block`.
    fn finish_phis(
        &mut self,
        block: Block<'m>,
        position: usize,
        labels: &Labels<'m>,
    ) -> Result<(), Fault> {
        let mut first = 0;
        let instructions = block.instructions().into_iter();
        for phi in instructions.take_while(|one| one.opcode() == Opcode::Phi) {
            let mut seen = HashSet::new();
            for (from, value) in phi.incoming() {
                // LLVM also lists the blocks that are never reached, and each once for each edge.
                let Some(&label) = labels.get(&from) else {
                    continue;
                };
                if !seen.insert(from) {
                    continue;
                }
                let parts = self.parts(value)?;
                let translated = &mut self.encoder.blocks[position].instructions[first..];
                for (translated, part) in translated.iter_mut().zip(parts) {
                    translated.operands.push(part.operand());
                    translated.operands.push(Operand::IdRef(label));
                }
            }
            first += self.values[&phi].len();
        }
        Ok(())
    }
}
