//! The limit on a thread's stack. The back end knows none, so only the user's driver would object.

use std::collections::HashMap;

use crate::fault::Fault;
use crate::graphs;
use crate::llvm::Module;

/// The local memory of a thread, on every processor that fatbin builds for.
const LIMIT: u64 = 512 * 1024;

pub fn check(module: &Module) -> Result<(), Fault> {
    let calls = graphs::calls(module);
    let callers_first = petgraph::algo::toposort(&calls, None);
    let callers_first = callers_first.map_err(|_| Fault::Unexpected("it recurses".into()))?;
    let mut needs = HashMap::new();
    for function in callers_first.into_iter().rev() {
        let instructions = function.instructions().into_iter();
        let variables = instructions.filter_map(|instruction| instruction.allocated_type());
        let own: u64 = variables.map(|ty| module.size_of(ty)).sum();
        let deepest_callee = calls.neighbors(function).map(|callee| needs[&callee]).max();
        let bytes = own + deepest_callee.unwrap_or(0);
        if bytes > LIMIT {
            return Err(Fault::StackTooLarge {
                bytes,
                limit: LIMIT,
            });
        }
        needs.insert(function, bytes);
    }
    Ok(())
}
