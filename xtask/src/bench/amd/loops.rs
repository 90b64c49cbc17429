//! Finds a loop by following branches, since a compiler may put a panic's code in the middle of one.

use std::collections::BTreeSet;

use super::instruction::Instruction;

/// The indices of the instructions that lie on a way from a barrier back to that barrier.
pub fn around_barriers(instructions: &[Instruction]) -> BTreeSet<usize> {
    let successors: Vec<_> = (0..instructions.len())
        .map(|index| successors_of(instructions, index))
        .collect();
    let mut predecessors = vec![Vec::new(); instructions.len()];
    for (from, targets) in successors.iter().enumerate() {
        for &to in targets {
            predecessors[to].push(from);
        }
    }

    let mut in_loop = BTreeSet::new();
    for (index, instruction) in instructions.iter().enumerate() {
        if instruction.begins_with_one_of(&["s_barrier"]) {
            let after = reached_from(index, &successors);
            let before = reached_from(index, &predecessors);
            in_loop.extend(after.intersection(&before));
        }
    }
    in_loop
}

fn successors_of(instructions: &[Instruction], index: usize) -> Vec<usize> {
    let instruction = &instructions[index];
    let mut successors = Vec::new();
    if instruction.falls_through() && index + 1 < instructions.len() {
        successors.push(index + 1);
    }
    if let Some(target) = instruction.branch_target() {
        let is_target = |other: &Instruction| other.address == target;
        successors.extend(instructions.iter().position(is_target));
    }
    successors
}

/// In one step or more.
fn reached_from(start: usize, edges: &[Vec<usize>]) -> BTreeSet<usize> {
    let mut reached = BTreeSet::new();
    let mut pending = edges[start].clone();
    while let Some(index) = pending.pop() {
        if reached.insert(index) {
            pending.extend(&edges[index]);
        }
    }
    reached
}

#[test]
fn a_loop_excludes_its_exits_and_an_earlier_barrier() {
    let listing = "\
\ts_barrier            // 000000000100: BF8A0000
\tds_read_b32 v0, v1   // 000000000104: D86C0000 00000001
\ts_cbranch_scc0 3     // 00000000010C: BF840003
\tbuffer_wbl2          // 000000000110: E0A00000 00000000
\ts_endpgm             // 000000000118: BF810000
\ts_barrier            // 00000000011C: BF8A0000
\ts_cbranch_scc1 65528 // 000000000120: BF85FFF8
\ts_endpgm             // 000000000124: BF810000";
    let instructions: Vec<_> = listing.lines().filter_map(Instruction::parse).collect();
    assert_eq!(around_barriers(&instructions), [1, 2, 5, 6].into());
}
