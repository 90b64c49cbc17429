//! Makes the reports of panics cheap for the threads that do not panic.
//!
//! Intel's vectoriser for the CPU makes each atomic lane by lane, and passes through that code even if no lane has
//! panicked. With a report for each check, it finds a small kernel not worth vectorising.

use crate::editing::split_before;
use crate::llvm::{Block, Builder, Function, Instruction, Module};
use crate::symbols::{RECORD_OF_DEVICE, REPORT};

/// Lets the panics in `blocks` share one report.
///
/// Those that have one must all end alike: in a return, or in a jump to one block without phis.
pub fn share<'m>(module: &'m Module, blocks: &[Block<'m>]) {
    let mut reports = Vec::from_iter(blocks.iter().copied().flat_map(Block::instructions));
    reports.retain(|instruction| instruction.is_call_to(REPORT));
    let [first, _, ..] = reports[..] else {
        return;
    };
    let kernel = first.block().function();

    // Each argument has a variable, as wide as the widest that any report has at its position.
    let at_start = Builder::before(kernel.instructions()[0]);
    let mut variables = Vec::new();
    for bytes in widest_arguments(module, &reports) {
        let ty = module.integer(8 * bytes);
        variables.push((ty, *at_start.alloca(ty)));
    }

    let shared = kernel.append_block();
    let builder = Builder::at_end_of(shared);
    let mut arguments = Vec::new();
    for &(ty, variable) in &variables {
        arguments.push(builder.load(ty, variable));
    }
    builder.call(first.callee().expect("it calls by name"), &arguments);
    builder.copy(first.block().terminator());

    for report in reports {
        let old_end = report.block().terminator();
        let builder = Builder::before(old_end);
        for (argument, &(_, variable)) in report.arguments().into_iter().zip(&variables) {
            builder.store(argument, variable);
        }
        builder.jump(shared);
        old_end.erase();
        report.erase();
    }
}

/// Puts each report of `kernel` in a loop that runs once, since the vectoriser skips a loop that no lane is in.
///
/// It also counts a loop as costly, so this is only for a kernel with waves, which it vectorises at any cost.
pub fn put_in_loops<'m>(module: &'m Module, kernel: Function<'m>) {
    let mut reports = kernel.instructions();
    reports.retain(|instruction| instruction.is_call_to(REPORT));
    for report in reports {
        let after = split_before(report.next());
        let body = split_before(report);
        let jump = body.terminator();
        let builder = Builder::before(jump);
        let look = module.declare(RECORD_OF_DEVICE, module.integer(32).function(&[]));
        let gate = builder.call(look, &[]);
        let is_closed = builder.is_not_zero(*gate);
        builder.branch(is_closed, after, body);
        jump.erase();
    }
}

/// In bytes, by position.
fn widest_arguments(module: &Module, reports: &[Instruction]) -> Vec<u32> {
    let mut widest = Vec::new();
    for report in reports {
        let arguments = report.arguments();
        widest.resize(widest.len().max(arguments.len()), 0);
        for (bytes, argument) in widest.iter_mut().zip(arguments) {
            *bytes = (module.size_of(argument.ty()) as u32).max(*bytes);
        }
    }
    widest
}
