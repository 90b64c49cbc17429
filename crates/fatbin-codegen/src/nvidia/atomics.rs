//! Keeps the ordering and the scope of atomics.
//!
//! The back end drops both from a read-modify-write without a word, and refuses an ordering on loads
//! and stores before `sm_70`. Fences around a relaxed access say the same on every processor: see
//! <https://docs.nvidia.com/cuda/parallel-thread-execution/#release-acquire-patterns>.

use crate::llvm::{Builder, Instruction, Module, Opcode, Ordering};
use crate::primitives;
use crate::target::Target;

/// The first processor with `ld.acquire` and `st.release`.
const FIRST_WITH_ORDERED_ACCESS: u32 = 70;

/// The first processor with `atom.sys`.
const FIRST_WITH_SCOPES: u32 = 60;

/// A comment in each function that has an update at system scope.
const SYSTEM_NOTE: &str = "// updates at system scope";

pub fn keep_orderings(module: &Module, target: &Target) {
    let has_ordered_access = target.id().sm() >= Some(FIRST_WITH_ORDERED_ACCESS);
    for instruction in module.instructions() {
        let needs_fences = match instruction.opcode() {
            Opcode::AtomicUpdate | Opcode::CompareExchange => true,
            Opcode::Load | Opcode::Store => instruction.is_atomic() && !has_ordered_access,
            _ => false,
        };
        if needs_fences {
            order_by_fences(instruction);
        }
    }
}

fn order_by_fences(atomic: Instruction) {
    let ordering = atomic.ordering();
    if ordering == Ordering::Sequential {
        Builder::before(atomic).fence(Ordering::Sequential, atomic);
    } else if ordering.releases() {
        Builder::before(atomic).fence(Ordering::Release, atomic);
    }
    if ordering.acquires() && atomic.opcode() != Opcode::Store {
        Builder::before(atomic.next()).fence(Ordering::Acquire, atomic);
    }
    atomic.make_relaxed();
}

/// Defines the primitive that leaves the note.
pub fn system_note(target: &Target) -> String {
    if target.id().sm() < Some(FIRST_WITH_SCOPES) {
        return primitives::system_note("");
    }
    let comment = format!("call void asm sideeffect \"{SYSTEM_NOTE}\", \"\"()");
    primitives::system_note(&comment)
}

/// An `atom` that names no scope has the device's, which is too narrow only for the system. The text
/// does not show which update was meant, so all in a function with the note are widened.
pub fn with_system_scope(ptx: &str) -> String {
    let mut rewritten = String::with_capacity(ptx.len());
    for function in ptx.split_inclusive("\n}") {
        let has_note = function.contains(SYSTEM_NOTE);
        for line in function.split_inclusive('\n') {
            if has_note && lacks_a_scope(line) {
                rewritten += &line.replacen("atom.", "atom.sys.", 1);
            } else {
                rewritten += line;
            }
        }
    }
    rewritten
}

fn lacks_a_scope(line: &str) -> bool {
    let operation = line.split_whitespace().next().unwrap_or_default();
    let mut words = operation.split('.');
    let settles_it = |word| ["shared", "cta", "cluster", "gpu", "sys"].contains(&word);
    words.next() == Some("atom") && !words.any(settles_it)
}
