//! The plain CPU where the quick copy cannot run: without AVX2, or with much shared memory.

use std::vec::Vec;

use super::Job;
use crate::backend::Block;
use crate::backend::turns::{Seat, Team};
use crate::shape::SHARED_ALIGN;

/// Zeros, aligned for any type that can be shared.
pub fn shared_memory_for(job: &Job) -> Vec<u128> {
    std::vec![0; job.shared_bytes.div_ceil(SHARED_ALIGN)]
}

pub fn run(job: Job) {
    if !job.shape.has_barrier() {
        let block = Block::alone(1);
        for block_in_part in job.blocks() {
            for in_block in job.threads() {
                // SAFETY: each thread of the job runs once, and none uses shared memory.
                unsafe { job.run_thread(block_in_part, in_block, &block) }
            }
        }
        block.flush();
        return;
    }

    let mut shared_memory = shared_memory_for(&job);
    let start = shared_memory.as_mut_ptr().cast();
    // SAFETY: the memory is made for this job, and outlives the team.
    let thread = |seat: &Seat| unsafe { run_seat(&job, seat, start, 1) };
    Team::gather(job.geometry.block_size, &thread, |team| job.run_in(team));
}

/// Runs the thread that has this seat, in each block that its team is given.
///
/// # Safety
/// The team is that of `job` and is given each block once. `shared_memory` is enough for the job.
pub unsafe fn run_seat(job: &Job, seat: &Seat, shared_memory: *mut u8, wave_size: u32) {
    // SAFETY: the block is dropped here, while the seat is still there.
    let block = unsafe { Block::seated(seat, shared_memory, wave_size) };
    loop {
        // SAFETY: no other seat has this position, and no block comes twice.
        unsafe { job.run_thread(seat.block(), seat.position(), &block) };
        if !seat.wait_for_next_block() {
            break;
        }
    }
    block.flush();
}
