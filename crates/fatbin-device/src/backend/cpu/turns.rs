//! The threads of a block as coroutines, each of which runs in turn until it must wait for others.
//!
//! A coroutine stays for all the blocks of a job, so that a block costs only its switches.

use core::cell::Cell;
use core::panic::Location;
use core::ptr;
use core::slice::IterMut;
use std::format;
use std::string::String;
use std::vec::Vec;

use corosensei::{Coroutine, Yielder};

use super::positions::{Position, positions, threads_in};
use super::stacks::{Loan, Stack, Top};

/// A call in a kernel's source.
pub type Site = &'static Location<'static>;

/// Where a thread waits, or `None` if it has come to the end of the kernel.
pub type Stop = Option<Site>;

struct Member<'team> {
    coroutine: Coroutine<(), Stop, (), Stack<'team>>,
    /// Of the thread whose turn comes next.
    next_stack: Top,
}

impl Member<'_> {
    #[inline(always)]
    fn give_turn(&mut self) -> Stop {
        self.next_stack.prefetch();
        self.coroutine.resume(()).as_yield().flatten()
    }
}

/// What a team tells its threads.
struct Notices {
    block: Cell<Position>,
    /// No block follows, or this one has failed.
    is_over: Cell<bool>,
    /// What the thread whose turn it is must panic with, so that the error has its line.
    complaint: Cell<Option<String>>,
    /// The launch itself may come from a destructor, during a panic of the host.
    was_host_unwinding: bool,
}

/// A thread's place in its team.
pub struct Seat<'team> {
    yielder: &'team Yielder<(), Stop>,
    notices: &'team Notices,
    position: Position,
}

impl Seat<'_> {
    #[inline(always)]
    pub fn block(&self) -> Position {
        self.notices.block.get()
    }

    #[inline(always)]
    pub fn position(&self) -> Position {
        self.position
    }

    /// Gives up the turn. Returns `false` if the block has failed, so that nobody was to be met.
    #[inline(always)]
    #[track_caller]
    pub fn wait(&self) -> bool {
        // A destructor may get here after a panic.
        if std::thread::panicking() && self.has_block_failed() {
            return false;
        }
        self.yielder.suspend(Some(Location::caller()));
        if self.notices.is_over.get() {
            self.complain();
        }
        true
    }

    /// Returns `false` if none follows.
    #[inline(always)]
    pub fn wait_for_next_block(&self) -> bool {
        self.yielder.suspend(None);
        !self.notices.is_over.get()
    }

    #[cold]
    fn has_block_failed(&self) -> bool {
        self.notices.is_over.get() || !self.notices.was_host_unwinding
    }

    #[cold]
    #[track_caller]
    fn complain(&self) -> ! {
        panic!("{}", self.notices.complaint.take().unwrap_or_default())
    }
}

/// A coroutine for each thread of a block. Dropping it unwinds those that have not ended.
pub struct Team<'team> {
    notices: &'team Notices,
    threads: Vec<Member<'team>>,
}

impl Team<'_> {
    /// Makes a team in which each runs `thread`, and has `lead` give them their turns.
    pub fn gather(block_size: [u32; 3], thread: &dyn Fn(&Seat), lead: impl FnOnce(&mut Team)) {
        let mut loan = Loan::take(threads_in(block_size));
        let notices = Notices {
            block: Cell::default(),
            is_over: Cell::new(false),
            complaint: Cell::new(None),
            was_host_unwinding: std::thread::panicking(),
        };
        // SAFETY: the team is dropped below.
        let mut team = unsafe { Team::new(block_size, &mut loan, &notices, thread) };
        lead(&mut team);
        team.dismiss();
    }
}

impl<'team> Team<'team> {
    /// # Safety
    /// The team is not leaked.
    unsafe fn new(
        block_size: [u32; 3],
        loan: &'team mut Loan,
        notices: &'team Notices,
        thread: &'team dyn Fn(&Seat),
    ) -> Self {
        let mut next_stacks: Vec<Top> = loan.stacks().map(|stack| stack.top()).collect();
        next_stacks.rotate_left(1);
        let count = threads_in(block_size);
        let positions = positions(0..count, block_size);
        let mut threads = Vec::with_capacity(count);
        for ((stack, next_stack), position) in loan.stacks().zip(next_stacks).zip(positions) {
            let start = move |yielder: &Yielder<_, _>, ()| {
                thread(&Seat {
                    yielder,
                    notices,
                    position,
                });
            };
            // SAFETY: the coroutine is dropped with the team, while what it borrows is still there.
            let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, start) };
            threads.push(Member {
                coroutine,
                next_stack,
            });
        }
        Self { notices, threads }
    }

    /// All threads must have come to the end of the block before.
    pub fn begin(&mut self, block: Position) {
        self.notices.block.set(block);
    }

    #[inline(always)]
    pub fn give_turn(&mut self, thread: usize) -> Stop {
        self.threads[thread].give_turn()
    }

    /// Panics at the line where `thread` waits.
    pub fn fail(&mut self, thread: usize, complaint: String) -> ! {
        self.notices.is_over.set(true);
        self.notices.complaint.set(Some(complaint.clone()));
        self.give_turn(thread);
        // The kernel has caught its own panic.
        panic!("{complaint}")
    }

    /// Runs a block, with the threads in order from each barrier to the next.
    #[inline]
    pub fn run_block(&mut self, block: Position) {
        self.begin(block);
        while self.run_to_next_stop().is_some() {}
    }

    fn run_to_next_stop(&mut self) -> Stop {
        let first = self.give_turn(0);
        let Some((odd, later)) = give_turns_until_one_differs(&mut self.threads[1..], first) else {
            return first;
        };
        let later: Vec<Stop> = later.map(Member::give_turn).collect();
        let mut stops = std::vec![first; self.threads.len() - later.len() - 1];
        stops.push(odd);
        stops.extend(later);
        self.common_stop(&stops)
    }

    /// Fails unless all threads wait at one barrier, or none at any.
    pub fn common_stop(&mut self, stops: &[Stop]) -> Stop {
        let first = stops.iter().position(Option::is_some)?;
        let Some(absent) = stops.iter().position(|&stop| stop != stops[first]) else {
            return stops[first];
        };
        let arrived = stops.iter().filter(|&&stop| stop == stops[first]).count();
        let complaint = format!(
            "only {arrived} of the block's {} threads reach this barrier (thread {absent} {}): \
             keep it out of branches that only some take, and let none return before it",
            stops.len(),
            whereabouts(stops[absent]),
        );
        self.fail(first, complaint)
    }

    /// Lets the threads return, which is much quicker than unwinding them.
    fn dismiss(mut self) {
        self.notices.is_over.set(true);
        for thread in &mut self.threads {
            if thread.coroutine.started() {
                thread.give_turn();
            }
        }
    }
}

impl Drop for Team<'_> {
    fn drop(&mut self) {
        self.notices.is_over.set(true);
    }
}

/// Gives the first stop that has not the address of `expected`, and the threads after it. A switch
/// keeps next to no registers, so this loop is not inlined into one that needs more.
#[inline(never)]
fn give_turns_until_one_differs<'a, 'team>(
    threads: &'a mut [Member<'team>],
    expected: Stop,
) -> Option<(Stop, IterMut<'a, Member<'team>>)> {
    let address = |stop: Stop| stop.map_or(ptr::null(), ptr::from_ref);
    let mut threads = threads.iter_mut();
    loop {
        let stop = threads.next()?.give_turn();
        if address(stop) != address(expected) {
            return Some((stop, threads));
        }
    }
}

/// Says of a thread where it has stopped.
pub fn whereabouts(stop: Stop) -> String {
    match stop {
        Some(site) => format!("waits at {site}"),
        None => "has returned".into(),
    }
}
