//! The checking device: waves of many lanes on one core, with every use of a `Slot` watched.
//!
//! Blocks run one after another, and a block's threads in a fixed order, so a launch always gives the
//! same result. A fault is a panic at the kernel's line.

mod order;
mod races;
mod spans;
mod waves;

use core::cell::{Cell, RefCell};
use core::ops::Range;
use core::panic::Location;
use core::ptr;
use core::sync::atomic::Ordering;

use super::positions::Position;
use super::turns::{Seat, Team};
use crate::scope::Scope;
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

    pub(crate) fn with<R>(action: impl FnOnce(&Self) -> R) -> R {
        // SAFETY: `watch` borrows the checker for as long as the pointer is set.
        let checker = unsafe { CHECKER.get().as_ref() };
        action(checker.expect("the launch is being checked"))
    }

    pub(crate) fn wave_size(&self) -> u32 {
        self.wave_size
    }

    pub(crate) fn set_shared_memory(&self, addresses: Range<usize>) {
        self.races.borrow_mut().shared_memory = addresses;
    }

    /// `position` is the block's in the whole launch.
    pub(crate) fn begin_block(&self, position: Position, threads: usize) {
        self.races.borrow_mut().begin_block(position, threads);
    }

    /// For threads that never wait, and so run one after another.
    pub(crate) fn begin_thread(&self, number_in_block: usize) {
        self.races.borrow_mut().order.switch_to(number_in_block);
    }

    /// Gives the threads of `team` their turns, until the block that it has begun is done.
    pub(crate) fn run_block(&self, team: &mut Team, threads: usize) {
        Schedule::new(self, team, threads).run_block();
    }
}

#[inline(always)]
pub fn is_on() -> bool {
    !CHECKER.get().is_null()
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
