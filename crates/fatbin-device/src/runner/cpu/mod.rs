//! Runs blocks on the calling core, for the plain CPU and for the checking device. A [`Job`] is some blocks of a launch.
//!
//! Each kernel is compiled twice. The `quick` copy knows that a wave has one lane and that nothing is
//! checked. The `general` copy asks at run time, and serves for everything else.

mod checked;
mod general;
mod job;
mod quick;
mod rows;

use core::ops::Range;

use crate::backend::check;
use crate::entry::Entry;
use job::Job;

/// Runs `blocks` of a part, numbered along x first. Inside [`Checker::watch`](check::Checker::watch), it checks them.
///
/// # Safety
/// `words` are those of a `Call` to `K` with its buffers in host memory, `shared_bytes` is that
/// call's too, and no block runs twice.
pub unsafe fn run_blocks<K: Entry>(words: *const u64, shared_bytes: usize, blocks: Range<usize>) {
    // SAFETY: the words and the size are a call's to `K`, and these blocks run only here.
    let job = unsafe { Job::new::<K>(words, shared_bytes, blocks) };
    if check::is_on() {
        checked::run(job);
    } else if quick::can_run(&job) {
        // SAFETY: the job is one of `K`, and `can_run` allows it.
        unsafe { quick::run::<K>(job) }
    } else {
        general::run(job);
    }
}
