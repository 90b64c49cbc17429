//! Runs the general copy of a kernel on the checking device.

use super::Job;
use super::general::{run_seat, shared_memory_for};
use crate::backend::positions::Position;
use crate::backend::turns::{Seat, Team};
use crate::backend::{Block, Checker};

pub fn run(job: Job) {
    Checker::with(|checker| {
        if job.shape.runs_whole_blocks() {
            run_in_turns(checker, &job);
        } else {
            run_in_a_loop(checker, &job);
        }
    });
}

fn run_in_a_loop(checker: &Checker, job: &Job) {
    let block = Block::alone(checker.wave_size());
    for block_in_part in job.blocks() {
        begin_block(checker, job, block_in_part);
        for (number, in_block) in job.threads().enumerate() {
            checker.begin_thread(number);
            // SAFETY: each thread of the job runs once, and none uses shared memory.
            unsafe { job.run_thread(block_in_part, in_block, &block) }
        }
    }
    block.flush();
}

fn run_in_turns(checker: &Checker, job: &Job) {
    let mut shared_memory = shared_memory_for(job);
    let start = shared_memory.as_mut_ptr().cast::<u8>();
    checker.set_shared_memory(start.addr()..start.addr() + job.shared_bytes);
    // SAFETY: the memory is made for this job, and the team is given each block once.
    let thread = |seat: &Seat| unsafe { run_seat(job, seat, start, checker.wave_size()) };
    Team::gather(job.geometry.block_size, &thread, |team| {
        for block_in_part in job.blocks() {
            begin_block(checker, job, block_in_part);
            team.begin(block_in_part);
            checker.run_block(team, job.threads_in_block());
        }
    });
}

fn begin_block(checker: &Checker, job: &Job, block_in_part: Position) {
    let position = [0, 1, 2].map(|axis| job.geometry.first_block[axis] + block_in_part[axis]);
    checker.begin_block(position, job.threads_in_block());
}
