//! Lets a whole wave pass a check with one branch.
//!
//! ```text
//! if bad { panic }    becomes    if any lane is bad { if bad { panic } }
//! ```
//!
//! A branch on which lanes may differ takes instructions to mask them and to unmask them. A vote is
//! the same for all lanes, and takes none.

use crate::checks::{Check, blocks_that_can_go_on};
use crate::editing::value_from;
use crate::graphs;
use crate::llvm::{Builder, Function, Module, Opcode};
use crate::target::Target;

pub fn put_before_checks<'m>(module: &'m Module, function: Function<'m>, target: &Target) {
    let can_go_on = blocks_that_can_go_on(&graphs::control_flow(function));
    let lanes = module.integer(target.wave_size);
    let ballot_name = format!("llvm.amdgcn.ballot.i{}", target.wave_size);
    let ballot = module.declare(&ballot_name, lanes.function(&[module.integer(1)]));

    for block in function.blocks() {
        let Some(check) = Check::at_end_of(block, &can_go_on) else {
            continue;
        };
        let lane_by_lane = function.append_block();
        check.move_to(lane_by_lane, check.success());
        for phi in check.success().instructions() {
            if phi.opcode() == Opcode::Phi {
                phi.add_incoming(lane_by_lane, value_from(phi, block));
            }
        }

        let fails = check.fails(module, block.terminator());
        let builder = Builder::before(block.terminator());
        let failing_lanes = builder.call(ballot, &[fails]);
        let any_fails = builder.is_not_zero(*failing_lanes);
        check.redirect(module, any_fails, lane_by_lane);
        check.mark_unlikely(module);
    }
}
