//! Makes a run of checks before the accesses between them, with one branch for all.
//!
//! ```text
//! check a; load; store; check b; load    becomes    check a and b; load; store; load
//! check a; load; if c { check b; load }  becomes    check a and (b if c); load; if c { load }
//! ```
//!
//! No compiler moves a load above a check, so as they stood, each load waited for the one before it,
//! and neighbours could not merge into wide ones. When the one branch is taken, the checks are made
//! again one by one, so the same panic is reported. The accesses that came before it are then left
//! out, which is allowed: what a kernel that panicked has written is incomplete anyway.

use super::check::Check;
use super::runs::{self, Guarded, Run};
use crate::backend::Dialect;
use crate::editing::split_before;
use crate::fault::Fault;
use crate::graphs;
use crate::llvm::{Builder, Instruction, Module, Value};
use crate::symbols;

pub fn merge(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    let can_panic = graphs::before(&graphs::calls(module), module.function(symbols::REPORT));
    let mut changed = Vec::new();
    for function in module.defined_functions() {
        if !can_panic.contains(&function) {
            continue;
        }
        let runs = runs::all_in(function, dialect);
        if !runs.is_empty() {
            changed.push(function.name());
        }
        for run in runs {
            branch_once(module, run);
        }
    }
    Ok(module.run_passes_on(&changed, "simplifycfg")?)
}

fn branch_once<'m>(module: &'m Module, mut run: Run<'m>) {
    let start = run.start;
    let rest = split_before(start.terminator());
    run.move_branch(start, rest);
    let place = start.terminator();
    for &instruction in &run.needed {
        let early = Builder::before(place).copy(instruction);
        instruction.replace_with(*early);
    }

    let [no, yes] = [0, 1].map(|bit| module.integer(1).constant(bit));
    let failures = Vec::from_iter(run.checks.iter().map(|one| fails(module, one, place)));
    // Not `or`: after a check that fails, a later one's condition may be poison.
    let either = |earlier, later| Builder::before(place).select(earlier, yes, later);
    let any_fails = failures.iter().copied().reduce(either);

    // The checks are made again one by one. Each leads on to the next, so the last is made first.
    let function = start.function();
    let none_has_failed = function.append_block();
    Builder::at_end_of(none_has_failed).unreachable();
    let mut one_by_one = none_has_failed;
    for (&Guarded { check, .. }, fails) in run.checks.iter().zip(failures).rev() {
        let block = function.append_block();
        check.move_to(block, one_by_one);
        let repeated = Check { block, ..check };
        repeated.redirect(module, fails, check.failure());
        // In its old place it can no longer fail, and `simplifycfg` removes it.
        check.redirect(module, no, none_has_failed);
        one_by_one = block;
    }
    Builder::before(place).branch(any_fails.expect("a run has checks"), one_by_one, rest);
    place.erase();
}

/// Works out, before `place`, whether a thread would come to the check and fail it.
fn fails<'m>(module: &'m Module, guarded: &Guarded<'m>, place: Instruction<'m>) -> Value<'m> {
    let no = module.integer(1).constant(0);
    let mut fails = guarded.check.fails(module, place);
    // An inner guard's condition may be poison unless the outer ones let the thread in.
    for guard in guarded.guards.iter().rev() {
        let condition = guard.condition();
        fails = match guard.way_in {
            0 => Builder::before(place).select(condition, fails, no),
            _ => Builder::before(place).select(condition, no, fails),
        };
    }
    fails
}
