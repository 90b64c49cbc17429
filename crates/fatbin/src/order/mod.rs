//! Orders work across streams, on the device.
//!
//! - A [`Timeline`] numbers the work of one stream. A [`Point`] is one such number.
//! - A [`Ledger`] lists the points at which the ranges of one allocation are used.
//! - A [`Claim`] is a range that new work is about to use.
//!
//! [`submit`] has the stream wait for each use that conflicts with a claim, queues the work, and only then notes the
//! new uses. No lock spans those steps. What holds a claim is the Rust borrow of the buffer, which lasts until all
//! three are done: two claims that are open at once never conflict, and each sees all earlier ones, whose work is
//! queued.
//!
//! To note a use before its work is queued would be wrong. Another thread could wait for the stream, find it idle,
//! and strike the note.

mod ledger;
mod panics;
pub mod pool;
pub mod sync;
#[cfg(test)]
mod tests;
mod timeline;

use std::sync::Arc;

pub use ledger::{Claim, Ledger};
pub use timeline::{Point, Timeline, Turn};

use crate::Result;

/// Whether to wait for earlier work is also to need its result, and so to learn of its panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Result,
    /// The memory had another owner then.
    RoomOnly,
}

/// Queues `work`, which may use the ranges of `claims` as they say, and gives its position.
///
/// The caller must hold the borrows behind the claims.
#[inline]
pub fn submit<'a>(
    timeline: &Arc<Timeline>,
    claims: impl Iterator<Item = Claim<'a>> + Clone,
    work: impl FnOnce(&mut Turn) -> Result<()>,
) -> Result<u64> {
    for claim in claims.clone() {
        for (earlier, need) in claim.conflicts(Some(timeline)) {
            timeline.follow(&earlier, need)?;
        }
    }
    let (position, outcome) = timeline.queue(work);
    // Work that has failed may have been queued in part.
    for claim in claims {
        claim.note(timeline, position);
    }
    outcome.map(|()| position)
}
