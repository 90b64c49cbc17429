//! The checking device: waves of many lanes on one core, with every use of a `Slot` watched.
//!
//! Blocks run one after another, and a block's threads in a fixed order, so a launch always gives the
//! same result. A fault is a panic at the kernel's line.

mod order;
mod races;
mod spans;
mod waves;

use core::cell::{Cell, RefCell};
use core::panic::Location;
use core::ptr;

use super::Block;
use super::general::{run_seat, shared_memory_for};
use super::job::{Job, Position};
use super::turns::{Seat, Team};
use crate::atomic::{Ordering, Scope};
use races::Races;
pub use races::Use;
pub use waves::Question;
use waves::{Answer, Request, Schedule};

std::thread_local! {
    /// A `Slot` has no other way to find it. Null outside [`Checker::watch`].
    static CHECKER: Cell<*const Checker> = const { Cell::new(ptr::null()) };
}

/// What the checking device knows of one launch.
pub struct Checker {
    wave_size: u32,
    races: RefCell<Races>,
    /// From a thread that gives up its turn to ask its wave, and back at its next turn.
    request: Cell<Option<Request>>,
    answer: Cell<Answer>,
    /// The launch itself may come from a destructor, during a panic of the host.
    was_host_unwinding: bool,
}

impl Checker {
    /// # Panics
    /// Unless `wave_size` is 8, 16, 32 or 64.
    pub fn new(wave_size: u32) -> Self {
        assert!([8, 16, 32, 64].contains(&wave_size));
        Self {
            wave_size,
            races: RefCell::default(),
            request: Cell::new(None),
            answer: Cell::new(Answer::NONE),
            was_host_unwinding: std::thread::panicking(),
        }
    }

    /// Checks the blocks that `launch` runs on this thread.
    pub fn watch<R>(&self, launch: impl FnOnce() -> R) -> R {
        struct Restore(*const Checker);

        impl Drop for Restore {
            fn drop(&mut self) {
                CHECKER.set(self.0);
            }
        }

        let _restore = Restore(CHECKER.replace(self));
        launch()
    }

    fn with<R>(action: impl FnOnce(&Self) -> R) -> R {
        // SAFETY: `watch` borrows the checker for as long as the pointer is set.
        let checker = unsafe { CHECKER.get().as_ref() };
        action(checker.expect("the launch is being checked"))
    }

    fn begin_block(&self, job: &Job, block_in_part: Position) {
        let position = [0, 1, 2].map(|axis| job.geometry.first_block[axis] + block_in_part[axis]);
        let mut races = self.races.borrow_mut();
        races.begin_block(position, job.threads_in_block());
    }

    fn run_in_a_loop(&self, job: &Job) {
        let block = Block::alone(self.wave_size);
        for block_in_part in job.blocks() {
            self.begin_block(job, block_in_part);
            for (number, in_block) in job.threads().enumerate() {
                self.races.borrow_mut().order.switch_to(number);
                // SAFETY: each thread of the job runs once, and none uses shared memory.
                unsafe { job.run_thread(block_in_part, in_block, &block) }
            }
        }
        block.flush();
    }

    fn run_in_turns(&self, job: &Job) {
        let mut shared_memory = shared_memory_for(job);
        let start = shared_memory.as_mut_ptr().cast::<u8>();
        self.races.borrow_mut().shared_memory = start.addr()..start.addr() + job.shared_bytes;
        // SAFETY: the memory is made for this job, and the team is given each block once.
        let thread = |seat: &Seat| unsafe { run_seat(job, seat, start, self.wave_size) };
        Team::gather(job, &thread, |team| {
            for block_in_part in job.blocks() {
                self.begin_block(job, block_in_part);
                team.begin(block_in_part);
                Schedule::new(self, team, job.threads_in_block()).run_block();
            }
        });
    }
}

#[inline(always)]
pub fn is_on() -> bool {
    !CHECKER.get().is_null()
}

pub fn run(job: Job) {
    Checker::with(|checker| {
        if job.shape.runs_whole_blocks() {
            checker.run_in_turns(&job);
        } else {
            checker.run_in_a_loop(&job);
        }
    });
}

/// Waits until all of the wave's `lanes` that exist have asked the same.
#[track_caller]
pub fn ask(seat: &Seat, lanes: u64, question: Question) -> Answer {
    Checker::with(|checker| checker.request.set(Some(Request { lanes, question })));
    let has_met = seat.wait();
    if !has_met {
        return Answer::alone(question);
    }
    Checker::with(|checker| checker.answer.get())
}

/// Notes that the running thread uses the slot at `address`, and panics if that is a fault.
#[cold]
#[track_caller]
pub fn note(usage: Use, address: usize, bytes: usize) {
    let site = Location::caller();
    let outcome = Checker::with(|checker| {
        let mut races = checker.races.borrow_mut();
        // Destructors still run after a fault.
        if std::thread::panicking() && !checker.was_host_unwinding {
            return Ok(());
        }
        races.note(usage, address..address + bytes, site)
    });
    if let Err(fault) = outcome {
        panic!("{fault}");
    }
}

#[cold]
pub fn note_fence(ordering: Ordering, scope: Scope) {
    Checker::with(|checker| {
        let order = &mut checker.races.borrow_mut().order;
        if ordering != Ordering::Release {
            order.acquire(scope);
        }
        if ordering != Ordering::Acquire {
            order.release(scope);
        }
    });
}
