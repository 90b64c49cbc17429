//! Dissolves recursion that ends after a level or two whatever the input is, and refuses the rest: a
//! driver reserves each thread's stack before a launch, so its size must be known.
//!
//! A generator of random numbers, for one, may answer a seed of zero by seeding itself again with a
//! constant. LLVM never inlines a function that calls itself, and so never sees that end. Here the
//! calls within a cycle go to a *decoy* while the cycle's functions are inlined into their callers.

use std::collections::HashSet;

use super::inlining;
use crate::fault::Fault;
use crate::graphs::{self, Graph};
use crate::llvm::{Function, Module, Place};
use crate::symbols;

/// Each level may double the code.
const MAX_LEVELS: usize = 3;

/// `as_written` are the cycles from before inlining shortened them, which their author would know.
pub fn dissolve_or_refuse(module: &mut Module, as_written: Vec<Cycle>) -> Result<(), Fault> {
    dissolve(module)?;
    let Some(left) = Cycle::all_in(module).into_iter().next() else {
        return Ok(());
    };
    let is_origin = |cycle: &Cycle| !cycle.members.is_disjoint(&left.members);
    let cycle = as_written.into_iter().find(is_origin).unwrap_or(left);
    Err(Fault::Recursion(cycle.way_round))
}

/// Functions that all lead to each other.
pub struct Cycle {
    members: HashSet<String>,
    /// Readable names, the last of which is the first again.
    way_round: Vec<String>,
}

impl Cycle {
    pub fn all_in(module: &Module) -> Vec<Self> {
        let calls = graphs::calls(module);
        let readable = |function: Function| symbols::readable(&function.name());
        let describe = |group: Vec<_>| Self {
            way_round: way_round(&group, &calls)
                .into_iter()
                .map(readable)
                .collect(),
            members: group.iter().map(|function| function.name()).collect(),
        };
        graphs::cycles(&calls).into_iter().map(describe).collect()
    }
}

fn way_round<'m>(group: &[Function<'m>], calls: &Graph<Function<'m>>) -> Vec<Function<'m>> {
    let members: HashSet<_> = group.iter().copied().collect();
    let mut path = Vec::new();
    let mut function = group[0];
    while !path.contains(&function) {
        path.push(function);
        let mut callees = calls.neighbors(function);
        let next = callees.find(|callee| members.contains(callee));
        function = next.expect("each member calls another");
    }
    let start = path.iter().position(|&earlier| earlier == function);
    let mut cycle = path.split_off(start.unwrap_or(0));
    cycle.push(function);
    cycle
}

fn dissolve(module: &mut Module) -> Result<(), Fault> {
    for _ in 0..MAX_LEVELS {
        let names = hide_cycles(module);
        if names.is_empty() {
            break;
        }
        inlining::inline_forced(module)?;
        for name in &names {
            restore(module, name);
        }
        module.run_passes("globaldce", None)?;
    }
    Ok(())
}

fn decoy_of(name: &str) -> String {
    format!("fatbin_decoy_{name}")
}

/// Gives the names of the functions in cycles.
fn hide_cycles(module: &Module) -> Vec<String> {
    let mut names = Vec::new();
    for cycle in graphs::cycles(&graphs::calls(module)) {
        for &function in &cycle {
            hide(module, function, &cycle);
            names.push(function.name());
        }
    }
    names
}

fn hide<'m>(module: &'m Module, function: Function<'m>, cycle: &[Function<'m>]) {
    let decoy = module.declare(&decoy_of(&function.name()), function.function_type());
    decoy.set_convention(function.convention());
    decoy.add_flag(Place::Function, "convergent");
    for call in function.calls() {
        if cycle.contains(&call.block().function()) {
            call.set_operand(call.arguments().len(), *decoy);
        }
    }
    inlining::force(function);
    // It must outlive its last call, and keep its parameters.
    function.export();
}

fn restore(module: &Module, name: &str) {
    let function = module.function(name).expect("it was exported");
    function.make_internal();
    if let Some(decoy) = module.function(&decoy_of(name)) {
        decoy.replace_uses_with(*function);
    }
}
