//! Sending and receiving.

use anyhow::Result;
use fatbin_mpi::Ranks;

use crate::{Checks, numbers_of, same};

pub const CHECKS: Checks = &[
    ("messages", |job| job.run(round_a_ring)),
    ("message-order", |job| job.run(order)),
];

/// All send before any receives. A piece is 2^20 of these numbers.
fn round_a_ring(ranks: &Ranks) -> Result<()> {
    let device = ranks.device();
    let next = (ranks.rank() + 1) % ranks.count();
    let previous = (ranks.rank() + ranks.count() - 1) % ranks.count();
    for len in [0, 1, 1 << 20, (3 << 20) + 7] {
        let mut numbers = device.upload(&numbers_of(ranks.rank(), len))?;
        ranks.send(next, numbers.view(..)?)?;
        ranks.receive(previous, numbers.view_mut(..)?)?;
        same(&numbers.to_vec()?, &numbers_of(previous, len))?;
    }
    Ok(ranks.flush()?)
}

/// Each rank sends three parts to rank 0, from pinned memory that it overwrites at once.
fn order(ranks: &Ranks) -> Result<()> {
    let device = ranks.device();
    let mut pinned = device.pinned(10)?;
    for part in numbers_of(ranks.rank(), 30).chunks(10) {
        pinned.as_mut_slice()?.copy_from_slice(part);
        ranks.send(0, pinned.view(..)?)?;
    }
    if ranks.rank() != 0 {
        return Ok(());
    }
    for from in (0..ranks.count()).rev() {
        let mut whole = device.zeroed(30)?;
        for start in [0, 10, 20] {
            ranks.receive(from, whole.view_mut(start..start + 10)?)?;
        }
        same(&whole.to_vec()?, &numbers_of(from, 30))?;
    }
    Ok(())
}
