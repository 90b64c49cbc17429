//! Brings one rank's failure to all the others, wherever they are waiting.
//!
//! | A rank that waits | Learns of it from |
//! |---|---|
//! | in a collective call | the meeting, to which the failed rank comes |
//! | for a message or a copy | an *alarm*, which is an empty message to every rank |
//! | in a kernel | the failed rank's board |

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};

use fatbin::__private::free_unused_exports;
use fatbin_device::__private::Board;
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;

use crate::meeting::{self, Report};
use crate::node::Boards;
use crate::post::Post;
use crate::{Error, Result};

pub struct Team {
    pub all: SimpleCommunicator,
    pub rank: usize,
    pub count: usize,
    pub post: Post,
    alarms: Post,
    /// There from the first symmetric allocation on.
    pub boards: OnceCell<Boards>,
    meetings: Cell<u64>,
    buffers: Cell<u64>,
    /// Dropped parts. This rank's kernels may still use them, and to free one waits for kernels that wait for others.
    retired: RefCell<Vec<Box<dyn Any>>>,
    /// What the last meeting has ended in. There is no other after it.
    failure: OnceCell<Error>,
}

impl Team {
    /// Collective.
    pub fn new(communicator: &impl Communicator) -> Self {
        let all = communicator.duplicate();
        Self {
            rank: all.rank() as usize,
            count: all.size() as usize,
            post: Post::beside(&all),
            alarms: Post::beside(&all),
            all,
            boards: OnceCell::new(),
            meetings: Cell::new(0),
            buffers: Cell::new(0),
            retired: RefCell::default(),
            failure: OnceCell::new(),
        }
    }

    /// Does `work` unless the team has failed. If `work` fails, so does the team.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        work().map_err(|error| {
            let failure = self.fail(&error.to_string());
            if self.is_to_blame() { error } else { failure }
        })
    }

    /// Whether the team has failed because this rank has.
    pub fn is_to_blame(&self) -> bool {
        matches!(self.failure.get(), Some(Error::RankFailed { rank, .. }) if *rank == self.rank)
    }

    /// Polls until there is an answer. It stops if another rank fails, or a kernel that others may be waiting for.
    pub fn wait<T>(&self, mut poll: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        loop {
            if self.alarms.has_any() {
                return Err(self.fail("another rank has failed"));
            }
            self.post.is_all_received();
            if let Some(answer) = poll()? {
                return Ok(answer);
            }
            self.are_kernels_done()?;
            std::thread::yield_now();
        }
    }

    pub fn wait_until(&self, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
        self.wait(|| Ok(is_done()?.then_some(())))
    }

    /// Those that reach other ranks.
    fn are_kernels_done(&self) -> Result<bool> {
        match self.boards.get() {
            Some(boards) => Ok(boards.neighbours.try_synchronize()?),
            None => Ok(true),
        }
    }

    /// Waits until every rank is here, and its kernels that reach others are done. `what` is what all must be doing.
    pub fn meet(&self, what: &str) -> Result<()> {
        self.wait_until(|| self.are_kernels_done())?;
        self.retired.take();
        self.meetings.set(self.meetings.get() + 1);
        self.write_board(self.meetings.get());
        let outcome = meeting::meet(&self.all, Report::Does(what));
        // The others have now closed what they had dropped of this rank's parts.
        free_unused_exports();
        if let Err(failure) = &outcome {
            self.write_board(Board::FAILED);
            self.failure.get_or_init(|| failure.clone());
        }
        outcome
    }

    /// Ends the team, unless that has happened, and gives the error that all ranks get.
    pub fn fail(&self, cause: &str) -> Error {
        let tell_all = || {
            // A kernel that has given up on another rank panics, which is not the cause.
            let is_on_a_board = self.boards.get().is_some_and(Boards::show_a_failure);
            let is_first = !is_on_a_board && !self.alarms.has_any();
            if is_first {
                self.raise_alarm();
            }
            self.write_board(Board::FAILED);
            self.finish_kernels();
            let report = if is_first {
                Report::Failed(cause)
            } else {
                Report::GivesUp
            };
            meeting::meet(&self.all, report).expect_err("a meeting with a failed rank fails")
        };
        self.failure.get_or_init(tell_all).clone()
    }

    fn raise_alarm(&self) {
        for rank in (0..self.count).filter(|&rank| rank != self.rank) {
            // SAFETY: there are no bytes.
            unsafe { self.alarms.send(rank, 0, &[][..], Box::new(())) };
        }
    }

    fn write_board(&self, meetings: u64) {
        if let Some(boards) = self.boards.get() {
            boards.write_meetings(meetings);
        }
    }

    /// Waits for the kernels that reach other ranks, however they end.
    fn finish_kernels(&self) {
        // Each panic is reported once, so this ends. Any other error means that the GPU runs nothing more.
        while let Ok(false) | Err(Error::Device(fatbin::Error::KernelPanic { .. })) =
            self.are_kernels_done()
        {
            // The alarms must leave meanwhile.
            self.alarms.is_all_received();
            std::thread::yield_now();
        }
    }

    /// Counts the symmetric buffers, so that ranks can tell whether they mean the same one.
    pub fn next_buffer_number(&self) -> u64 {
        self.buffers.replace(self.buffers.get() + 1)
    }

    /// Keeps `memory` until no kernel can use it.
    pub fn retire(&self, memory: Box<dyn Any>) {
        self.retired.borrow_mut().push(memory);
    }

    /// Collective. Leaves no message under way, and none of another rank's memory open.
    pub fn disband(&mut self) -> Result<()> {
        // If this fails, the next `attempt` gives its error.
        let _ = self.attempt(|| self.meet("has ended its job"));
        // A job that has ignored a failure may have launched more.
        self.finish_kernels();
        self.retired.take();
        self.boards.take();
        let unheard = self.post.drain();
        let outcome = self.attempt(|| match unheard {
            None => self.meet("has ended its job"),
            Some(sender) => Err(Error::Disagreement(format!(
                "rank {sender} has sent a message that rank {} has not received",
                self.rank
            ))),
        });
        self.alarms.drain();
        free_unused_exports();
        outcome
    }
}
