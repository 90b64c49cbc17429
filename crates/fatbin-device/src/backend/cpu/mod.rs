//! A thread on the plain CPU or on the checking device.
//!
//! If a kernel's threads wait for each other, a *team* runs them: a coroutine for each thread of a block, which knows
//! its place by its *seat*. See `turns`.

pub(crate) mod arena;
mod block;
pub(crate) mod check;
pub(crate) mod positions;
pub(crate) mod racy;
mod stacks;
pub(crate) mod turns;

use core::sync::atomic::Ordering;

use crate::scope::Scope;
pub(crate) use block::Block;
pub use check::Checker;

#[inline(always)]
pub(crate) fn ballot(condition: bool) -> u64 {
    condition.into()
}

#[inline(always)]
pub(crate) fn is_first_of(_lanes: u64) -> bool {
    true
}

#[inline(always)]
pub(crate) fn wave_sum(value: u32) -> Option<u64> {
    Some(value.into())
}

/// A fence, which the checking device takes note of.
#[inline(always)]
pub(crate) fn fence(order: Ordering, scope: Scope) {
    if check::is_on() {
        check::note_fence(order, scope);
    }
    core::sync::atomic::fence(order);
}
