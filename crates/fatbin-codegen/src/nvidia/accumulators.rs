//! Copies the many sums that a loop has built up, before anything else uses them.
//!
//! A wide store takes neighbouring registers, and NVIDIA's compiler keeps a sum in the same one all
//! through its loop. Most of the loop's multiply-adds then read two registers of one bank, which makes a
//! matrix product an eighth slower. With a copy in between, it is free to choose.

use std::collections::HashSet;

use crate::graphs;
use crate::llvm::{Block, Builder, Function, Instruction, Module, Opcode, Value};

/// A loop with fewer is hardly limited by its arithmetic.
const MIN_SUMS: usize = 16;

/// NVIDIA's compiler removes a plain copy, but not one that picks bytes from two registers.
const PICK_BYTES: &str = "llvm.nvvm.prmt";
const EACH_BYTE_IN_ITS_PLACE: u64 = 0x3254;

pub fn copy_after_loops<'m>(module: &'m Module, function: Function<'m>) {
    let loops = graphs::cycles(&graphs::control_flow(function));
    let in_loops: HashSet<Block> = loops.iter().flatten().copied().collect();
    for blocks in loops {
        let instructions = blocks.iter().flat_map(|block| block.instructions());
        let mut sums = Vec::from_iter(instructions.filter(|&one| is_arithmetic_on_f32(one)));
        sums.retain(|&sum| !later_users(*sum, &in_loops).is_empty());
        if sums.len() >= MIN_SUMS {
            for sum in sums {
                copy_for_later_users(module, *sum, &in_loops, &mut HashSet::new());
            }
        }
    }
}

fn is_arithmetic_on_f32(instruction: Instruction) -> bool {
    let is_float = instruction.is_float_multiply_or_add() && instruction.ty().name() == "float";
    is_float || instruction.is_call_to("llvm.fma.f32")
}

fn later_users<'m>(value: Value<'m>, in_loops: &HashSet<Block<'m>>) -> Vec<Instruction<'m>> {
    let users = value.users().into_iter().filter_map(Value::as_instruction);
    users
        .filter(|user| !in_loops.contains(&user.block()))
        .collect()
}

fn copy_for_later_users<'m>(
    module: &'m Module,
    sum: Value<'m>,
    in_loops: &HashSet<Block<'m>>,
    phis_seen: &mut HashSet<Instruction<'m>>,
) {
    for user in later_users(sum, in_loops) {
        if user.opcode() == Opcode::Phi {
            if phis_seen.insert(user) {
                copy_for_later_users(module, *user, in_loops, phis_seen);
            }
        } else if let Some(position) = user.operands().iter().position(|&operand| operand == sum) {
            user.set_operand(position, copy(module, sum, user));
        }
    }
}

fn copy<'m>(module: &'m Module, value: Value<'m>, place: Instruction<'m>) -> Value<'m> {
    let word = module.integer(32);
    let pick_bytes = module.declare(PICK_BYTES, word.function(&[word; 3]));
    let builder = Builder::before(place);
    let bits = builder.reinterpret(value, word);
    let selector = word.constant(EACH_BYTE_IN_ITS_PLACE);
    let picked = builder.call(pick_bytes, &[bits, bits, selector]);
    builder.reinterpret(*picked, value.ty())
}
