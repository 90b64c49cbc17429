//! Which functions recurse or call through a pointer, and so have a stack of unknown size.

use std::collections::{HashMap, HashSet};

/// What each function calls. A call through a pointer names a register, such as `%rd4`.
pub type Calls<'a> = HashMap<&'a str, HashSet<&'a str>>;

/// The functions that are left when all whose calls come to an end have been struck off.
pub fn with_unbounded_stack(mut calls: Calls) -> Calls {
    let defined: HashSet<&str> = calls.keys().copied().collect();
    let mut callers: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut bounded: Vec<&str> = Vec::new();
    for (caller, callees) in &mut calls {
        callees.retain(|callee| defined.contains(callee) || callee.starts_with('%'));
        for callee in callees.iter() {
            callers.entry(callee).or_default().push(caller);
        }
        if callees.is_empty() {
            bounded.push(caller);
        }
    }

    while let Some(function) = bounded.pop() {
        calls.remove(function);
        for caller in callers.remove(function).unwrap_or_default() {
            let Some(callees) = calls.get_mut(caller) else {
                continue;
            };
            let was_called = callees.remove(function);
            if was_called && callees.is_empty() {
                bounded.push(caller);
            }
        }
    }
    calls
}
