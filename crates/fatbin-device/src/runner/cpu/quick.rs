//! The copy of a kernel that the plain CPU runs. On x86 it is compiled for AVX2.

use super::{Job, rows};
use crate::Thread;
use crate::backend::Block;
use crate::backend::arena::{ARENA_BYTES, Arena};
use crate::backend::turns::{Seat, Team};
use crate::entry::{Entry, run_thread};

pub fn can_run(job: &Job) -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;

        if !(has!("avx2") && has!("bmi2") && has!("f16c") && has!("fma") && has!("popcnt")) {
            return false;
        }
    }
    job.shared_bytes <= ARENA_BYTES
}

/// # Safety
/// The job is one of `K`, and [`can_run`] allows it.
#[inline]
pub unsafe fn run<K: Entry>(job: Job) {
    if const { K::SHAPE.has_barrier() } {
        let arena = Arena::take(job.shared_bytes);
        // SAFETY: the CPU has the features, and the team is given each block once.
        let thread = |seat: &Seat| unsafe { run_seat::<K>(&job, seat, &arena) };
        Team::gather(job.geometry.block_size, &thread, |team| job.run_in(team));
    } else {
        // SAFETY: the CPU has the features, and the job is used up.
        unsafe { run_in_a_loop::<K>(job) }
    }
}

/// # Safety
/// As for [`run`]. The team is that of `job`, and is given each block once.
#[cfg_attr(
    target_arch = "x86_64",
    target_feature(enable = "avx2,bmi2,f16c,fma,popcnt")
)]
unsafe fn run_seat<K: Entry>(job: &Job, seat: &Seat, arena: &Arena) {
    // SAFETY: the block is dropped here, while the seat is still there.
    let block = unsafe { Block::seated(seat, arena.start(), 1) };
    loop {
        // Or the compiler would keep a copy of the job's numbers on each of the many stacks.
        let job = core::hint::black_box(job);
        let thread = Thread::new::<K>(job.geometry, seat.block(), seat.position(), &block);
        // SAFETY: no other seat has this position, and no block comes twice.
        unsafe { run_thread::<K>(job.words, thread) };
        if !seat.wait_for_next_block() {
            break;
        }
    }
    block.flush();
}

/// # Safety
/// As for [`run`].
#[cfg_attr(
    target_arch = "x86_64",
    target_feature(enable = "avx2,bmi2,f16c,fma,popcnt")
)]
unsafe fn run_in_a_loop<K: Entry>(job: Job) {
    // SAFETY: the job is one of `K`.
    unsafe { rows::run::<K>(job) }
}
