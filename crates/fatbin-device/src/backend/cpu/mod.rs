//! Runs blocks on the calling core, for the plain CPU and for the checking device.
//!
//! Each kernel is compiled twice. The `quick` copy knows that a wave has one lane and that nothing is
//! checked. The `general` copy asks at run time, and serves for everything else.
//!
//! A [`Job`] is some blocks of a launch. If the kernel's threads wait for each other, a *team* runs them: a coroutine
//! for each thread of a block, which knows its place by its *seat*. See `turns`.

mod arena;
mod block;
mod check;
mod general;
mod job;
mod quick;
pub(crate) mod racy;
mod rows;
mod stacks;
mod turns;

use core::ops::Range;

use crate::atomic::{Ordering, Scope};
use crate::entry::Entry;
pub(crate) use block::Block;
pub use check::Checker;
use job::Job;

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
pub fn fence(order: Ordering, scope: Scope) {
    if check::is_on() {
        check::note_fence(order, scope);
    }
    core::sync::atomic::fence(order);
}

/// Runs `blocks` of a part, numbered along x first. Inside [`Checker::watch`], it checks them.
///
/// # Safety
/// `words` are those of a `Call` to `K` with its buffers in host memory, `shared_bytes` is that
/// call's too, and no block runs twice.
pub unsafe fn run_blocks<K: Entry>(words: *const u64, shared_bytes: usize, blocks: Range<usize>) {
    // SAFETY: the words and the size are a call's to `K`, and these blocks run only here.
    let job = unsafe { Job::new::<K>(words, shared_bytes, blocks) };
    if check::is_on() {
        check::run(job);
    } else if quick::can_run(&job) {
        // SAFETY: the job is one of `K`, and `can_run` allows it.
        unsafe { quick::run::<K>(job) }
    } else {
        general::run(job);
    }
}
