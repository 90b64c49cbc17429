//! Simplifies the module as far as that needs no knowledge of the processor.
//!
//! What is done here is done once, not per target. It also decides which calls remain, and so whether
//! a kernel can be built at all.

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::graphs;
use crate::llvm::{Function, Module, Place};

/// Inlines what must be, innermost first, and tidies each function before it is copied.
const INLINE_FORCED: &str = "globaldce,cgscc(inline<only-mandatory>,function(\
    sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)),globaldce";

/// LLVM's pipeline up to the point where it would unroll in part, and vectorise.
const SIMPLIFY: &str = "thinlto-pre-link<O3>";

/// Inlines the primitives and the way to a panic. That brings each message together in one function.
///
/// A function on that way is left alone if `stays_a_call` says so.
pub fn first_round(module: &mut Module, stays_a_call: fn(Function) -> bool) -> Result<(), Fault> {
    mark_convergent(module);
    for function in module.defined_functions() {
        if function.has_flag("noreturn") && !stays_a_call(function) {
            force(function);
        }
    }
    Ok(module.run_passes(INLINE_FORCED, None)?)
}

pub fn simplify(module: &mut Module) -> Result<(), Fault> {
    Ok(module.run_passes(SIMPLIFY, None)?)
}

/// Inlines what was given to [`force`], and simplifies the result.
pub fn inline_forced(module: &mut Module) -> Result<(), Fault> {
    module.run_passes(INLINE_FORCED, None)?;
    simplify(module)
}

/// Inlines every function that holds an atomic or a barrier. Later steps must see, within one
/// function, what memory an atomic is in, and which loops wait.
pub fn gather_atomics_and_barriers(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    let calls = graphs::calls(module);
    let instructions = module.instructions().into_iter();
    let meetings = instructions.filter(|one| one.is_atomic() || one.is_call_to(dialect.barrier));
    let holders = meetings.map(|instruction| instruction.block().function());
    let mut callees = graphs::before(&calls, holders);
    callees.retain(|function| !function.calls().is_empty());
    if callees.is_empty() {
        return Ok(());
    }
    callees.into_iter().for_each(force);
    inline_forced(module)
}

/// rustc does not say that any function may hold a barrier or a vote, which must not be copied into
/// the arms of a branch. The optimiser takes the mark off those that have none.
fn mark_convergent(module: &Module) {
    for function in module.functions() {
        if !function.belongs_to_llvm() {
            function.add_flag(Place::Function, "convergent");
        }
    }
    for instruction in module.instructions() {
        if instruction.called().is_some() && instruction.callee().is_none() {
            instruction.add_call_flag("convergent");
        }
    }
}

pub fn force(function: Function) {
    function.remove_flag("optnone");
    function.remove_flag("noinline");
    function.add_flag(Place::Function, "alwaysinline");
    for call in function.calls() {
        call.remove_call_flag("noinline");
    }
}
