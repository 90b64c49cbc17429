//! Lets a thread end without leaving the others of its block at a barrier.
//!
//! AMD's and NVIDIA's barriers stop counting a thread that has ended. In OpenCL it is undefined behaviour unless all
//! threads reach the same barrier: a GPU may hang, and the runtime for the CPU may run the rest of the kernel for a
//! thread that has panicked. Safe code can do both, by a panic or by a barrier in a branch.
//!
//! So where threads could part ways, all those barriers and exits become one *meeting*. Each thread says in shared
//! memory which way it wants to go, and waits at the meeting's one barrier. If all want the same, they go on. If not,
//! they all return, and unless a panic has been recorded, that of a missed barrier is.
//!
//! A kernel without barriers pays nothing, and nor does a barrier that all are sure to reach.

mod approaches;
mod holding;
mod plan;
mod reports;
mod text;

use std::collections::{BTreeSet, HashSet};

use fatbin_format::PanicSites;

use super::primitives::BARRIER;
use crate::editing::split_before;
use crate::fault::Fault;
use crate::llvm::{Builder, Module, Opcode};
use crate::symbols::{self, LEAVE_IF_SET, REPORT};
use crate::target::Kernels;

/// Afterwards a thread ends only by returning, and a report comes back like any other call.
///
/// `with_waves` are the names of the entry points that use waves.
pub fn arrange(
    module: &mut Module,
    kernels: &Kernels,
    with_waves: &HashSet<String>,
) -> Result<(), Fault> {
    end_blocks_where_threads_wait_or_leave(module);
    let mut plans = Vec::new();
    for (position, name) in (0..).zip(kernels.keys()) {
        let name = symbols::entry_point(name);
        let Some(kernel) = module.function(&name) else {
            continue;
        };
        let meetings = plan::meetings_of(kernel);
        if !meetings.is_empty() {
            plans.push((name, position, meetings));
        }
    }
    return_in_place_of_unreachable(module);

    // With every value on the stack, an edge can be led anywhere.
    let names = Vec::from_iter(plans.iter().map(|(name, ..)| name.clone()));
    module.run_passes_on(&names, "reg2mem")?;
    let mut sizes = BTreeSet::new();
    for (name, position, meetings) in &plans {
        let kernel = module.function(name).expect("it has a plan");
        let code = PanicSites::missed_barrier(*position);
        holding::hold(module, kernel, meetings, code);
        sizes.extend(meetings.iter().map(|meeting| meeting.barriers.len()));
    }
    for kernel in module.defined_functions() {
        let mut exits = kernel.blocks();
        exits.retain(|block| block.successors().is_empty());
        reports::share(module, &exits);
        if with_waves.contains(&kernel.name()) {
            reports::put_in_loops(module, kernel);
        }
    }
    module.link_text(&text::definitions(sizes))?;
    Ok(module.run_passes("always-inline", None)?)
}

fn end_blocks_where_threads_wait_or_leave(module: &Module) {
    for barrier in module.calls_to(BARRIER) {
        split_before(barrier.next());
    }
    for call in module.calls_to(LEAVE_IF_SET) {
        let block = call.block();
        let stay = split_before(call.next());
        let leave = block.function().append_block();
        Builder::at_end_of(leave).unreachable();
        let jump = block.terminator();
        let builder = Builder::before(jump);
        let is_set = builder.is_not_zero(call.arguments()[0]);
        builder.branch(is_set, leave, stay);
        jump.erase();
        call.erase();
    }
}

fn return_in_place_of_unreachable(module: &Module) {
    if let Some(report) = module.function(REPORT) {
        report.remove_flag("noreturn");
    }
    for instruction in module.instructions() {
        if instruction.opcode() == Opcode::Unreachable {
            Builder::before(instruction).return_nothing();
            instruction.erase();
        }
    }
}
