//! The threads of a block as coroutines, each of which runs in turn up to the next barrier.

use core::cell::Cell;
use core::panic::Location;
use core::ptr;
use std::vec::Vec;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

/// The call of a barrier at which a thread waits.
type Site = &'static Location<'static>;

/// What a waiting thread is told.
enum Verdict {
    AllAreHere,
    /// The others have ended, or wait somewhere else.
    Stranded {
        arrived: usize,
        threads: usize,
    },
}

#[derive(Debug)]
pub struct Barrier {
    /// Suspends the coroutine whose turn it is. Null when no more turns will be given.
    yielder: Cell<*const Yielder<Verdict, Site>>,
    /// The launch itself may come from a destructor, during a panic of the host.
    was_host_unwinding: bool,
}

impl Barrier {
    pub fn new() -> Self {
        Self {
            yielder: Cell::new(ptr::null()),
            was_host_unwinding: std::thread::panicking(),
        }
    }

    #[track_caller]
    pub fn wait(&self) {
        // A destructor may get here after a panic. The block has failed, so nobody is to be met.
        let yielder = self.yielder.get();
        let is_unwinding = std::thread::panicking() && !self.was_host_unwinding;
        if yielder.is_null() || is_unwinding {
            return;
        }
        // SAFETY: each coroutine sets its own yielder at the start of each of its turns. The only
        // other way into one is to drop it, before which `Team` sets null.
        let verdict = unsafe { (*yielder).suspend(Location::caller()) };
        self.yielder.set(yielder);
        if let Verdict::Stranded { arrived, threads } = verdict {
            panic!(
                "only {arrived} of the block's {threads} threads reach this barrier: \
                 keep it out of branches that only some take, and let none return before it"
            );
        }
    }
}

/// The threads that meet at one [`Barrier`]. Dropping it unwinds those that have not ended.
pub struct Team<'block> {
    barrier: &'block Barrier,
    threads: Vec<Coroutine<Verdict, Site, (), &'block mut DefaultStack>>,
}

impl<'block> Team<'block> {
    pub fn new(barrier: &'block Barrier) -> Self {
        let threads = Vec::new();
        Self { barrier, threads }
    }

    /// # Safety
    /// The team is not leaked, and `thread` waits at no barrier but the team's.
    pub unsafe fn add(&mut self, stack: &'block mut DefaultStack, thread: impl FnOnce() + 'block) {
        let barrier = self.barrier;
        let start = move |yielder: &Yielder<_, _>, _| {
            barrier.yielder.set(yielder);
            thread();
        };
        // SAFETY: the coroutine is dropped with the team, while what it borrows is still there.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, start) };
        self.threads.push(coroutine);
    }

    /// Runs each thread to its next barrier, over and over, until all have ended.
    pub fn run(mut self) {
        let threads = self.threads.len();
        let mut sites = Vec::with_capacity(threads);
        loop {
            sites.clear();
            for thread in &mut self.threads {
                sites.push(thread.resume(Verdict::AllAreHere).as_yield());
            }
            let Some(first) = sites.iter().position(Option::is_some) else {
                return;
            };
            let arrived = sites.iter().filter(|&site| *site == sites[first]).count();
            if arrived < threads {
                // The thread panics, so that the error has the barrier's line.
                self.threads[first].resume(Verdict::Stranded { arrived, threads });
                return;
            }
        }
    }
}

impl Drop for Team<'_> {
    fn drop(&mut self) {
        self.barrier.yielder.set(ptr::null());
    }
}
