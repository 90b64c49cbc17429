//! Keeps the ordering of atomics.
//!
//! The back end drops it from a read-modify-write without a word, and refuses it on loads and stores
//! before `sm_70`. Fences around a relaxed access say the same on every processor: see
//! <https://docs.nvidia.com/cuda/parallel-thread-execution/#release-acquire-patterns>.

use crate::llvm::{Builder, Instruction, Module, Opcode, Ordering};
use crate::target::Target;

/// The first processor with `ld.acquire` and `st.release`.
const FIRST_WITH_ORDERED_ACCESS: u32 = 70;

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
