//! A *meeting* is the one MPI collective with which each of our collective calls begins.
//!
//! All meetings are alike to MPI. So a rank that has failed need not know what the others will do next: it comes to one
//! more meeting, which matches whichever theirs is, and says so there.

use std::hash::{DefaultHasher, Hash, Hasher};

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};

use crate::{Error, Result};

/// Keeps the texts of many ranks within MPI's counts, which have 32 bits.
const MAX_TEXT_CHARACTERS: usize = 2000;

/// What a rank says at a meeting.
#[derive(Clone, Copy)]
pub enum Report<'a> {
    /// It is well, and does this, such as "is at a barrier".
    Does(&'a str),
    /// With this cause.
    Failed(&'a str),
    /// It has heard of another's failure.
    GivesUp,
}

/// Succeeds if all do the same. Else all get the same error.
pub fn meet(all: &SimpleCommunicator, report: Report) -> Result<()> {
    const DOES: u64 = 0;
    const GIVES_UP: u64 = 1;
    const FAILED: u64 = 2;
    let (state, text) = match report {
        Report::Does(what) => (DOES, what),
        Report::GivesUp => (GIVES_UP, ""),
        Report::Failed(cause) => (FAILED, cause),
    };
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let hash = hasher.finish();
    // The greatest of the complements is the complement of the least.
    let failed_rank = if state == FAILED {
        !(all.rank() as u64)
    } else {
        0
    };
    let ours = [state, failed_rank, hash, !hash];
    let mut greatest = [0; 4];
    all.all_reduce_into(&ours[..], &mut greatest[..], SystemOperation::max());
    let [worst_state, failed_rank, greatest_hash, least_hash] = greatest;
    if worst_state == DOES && greatest_hash == !least_hash {
        return Ok(());
    }

    let texts = gather_texts(all, text);
    if worst_state == FAILED {
        let rank = !failed_rank as usize;
        let cause = texts[rank].clone();
        return Err(Error::RankFailed { rank, cause });
    }
    let differing = texts.iter().position(|text| *text != texts[0]);
    let rank = differing.unwrap_or(0);
    Err(Error::Disagreement(format!(
        "rank 0 {}, but rank {rank} {}: all ranks must make the same collective calls, in the same order",
        texts[0], texts[rank]
    )))
}

/// Each rank's text, in their order.
pub fn gather_texts(all: &SimpleCommunicator, text: &str) -> Vec<String> {
    let mut text: String = text.chars().take(MAX_TEXT_CHARACTERS).collect();
    // An empty slice has the address 1, which Open MPI takes for `MPI_IN_PLACE`.
    text.push('\n');
    let mut lengths = vec![0_i32; all.size() as usize];
    all.all_gather_into(&(text.len() as i32), &mut lengths[..]);

    let mut starts = Vec::new();
    let mut total = 0;
    for length in &lengths {
        starts.push(total);
        total += length;
    }
    let mut bytes = vec![0_u8; total as usize];
    let mut parts = PartitionMut::new(&mut bytes[..], &lengths[..], &starts[..]);
    all.all_gather_varcount_into(text.as_bytes(), &mut parts);

    let text_at = |(&start, &length): (&i32, &i32)| {
        String::from_utf8_lossy(&bytes[start as usize..][..length as usize - 1]).into_owned()
    };
    starts.iter().zip(&lengths).map(text_at).collect()
}

/// Whether `holds` is true on every rank.
pub fn holds_on_all(all: &SimpleCommunicator, holds: bool) -> bool {
    let mut least = 0;
    all.all_reduce_into(&i32::from(holds), &mut least, SystemOperation::min());
    least == 1
}
