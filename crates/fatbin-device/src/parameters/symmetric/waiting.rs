//! The barrier among a node's ranks, which ends in a panic if one of them cannot come.
//!
//! Each rank has a [`Board`] that only it writes. So the barrier needs loads and stores alone, which work across any bus.

use super::Symmetric;
use crate::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::atomic::{Atomic, AtomicU64, Scope};
use crate::{Block, Plain};

/// How far a rank has got. It is in the host's memory, so that a rank whose GPU is lost can still say so.
#[derive(Debug)]
#[repr(C)]
pub struct Board {
    /// How many barriers its kernels have come to.
    barriers: AtomicU64,
    /// How many collective calls its host has come to, or [`Self::FAILED`]. No kernel of the rank runs across one.
    pub meetings: AtomicU64,
}

impl Board {
    /// The count of meetings of a rank that comes to no more.
    pub const FAILED: u64 = u64::MAX;

    #[inline(always)]
    fn barriers(&self) -> &AtomicU64 {
        self.barriers.in_scope(Scope::System)
    }

    #[inline(always)]
    fn meetings(&self) -> u64 {
        self.meetings.in_scope(Scope::System).load(Acquire)
    }
}

/// A rank that is in reach.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Neighbour {
    /// Its number.
    pub rank: usize,
    /// The address of its [`Board`]. A rank that is alone has none.
    pub board: usize,
}

// SAFETY: it is two numbers, with a layout that `repr(C)` fixes.
unsafe impl Plain for Neighbour {}

impl<'thread, Element> Symmetric<'thread, Element> {
    /// Waits until a kernel of every rank in reach is here, and makes the writes of their callers visible to each other.
    ///
    /// One thread of each rank calls it, as often as on every other. It also covers that rank's earlier kernels on the
    /// stream, so a launch of one thread can stand between two large ones, and the host need not wait.
    ///
    /// # Panics
    /// If one of the ranks has failed, or its host has gone on to a collective call.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(&self) {
        self.quiet();
        let [own, others @ ..] = self.neighbours else {
            return;
        };
        if others.is_empty() {
            return;
        }
        let own = self.board_of(own);
        let count = own.barriers().load(Relaxed) + 1;
        own.barriers().store(count, Release);
        for other in others {
            let board = self.board_of(other);
            loop {
                // This is read first, since a rank may pass the barrier and then go on.
                let own_meetings = own.meetings();
                let may_come = board.meetings() <= own_meetings && own_meetings != Board::FAILED;
                if board.barriers().load(Acquire) >= count {
                    break;
                }
                let rank = other.rank;
                assert!(may_come, "rank {rank} will not come to this barrier");
                pause();
            }
        }
    }

    /// As [`Self::barrier`], for all the threads of one block of each rank.
    #[inline(always)]
    #[track_caller]
    pub fn barrier_by_block(&self, block: Block<'_>) {
        self.quiet();
        block.barrier();
        if self.thread.index_in_block() == 0 {
            self.barrier();
        }
        block.barrier();
        self.quiet();
    }

    /// Whether another rank in reach may still launch or run a kernel. One that is alone can only wait for itself.
    ///
    /// # Panics
    /// If a rank in reach has failed.
    #[inline(always)]
    #[track_caller]
    pub(super) fn is_another_at_work(&self) -> bool {
        if self.neighbours.len() == 1 {
            return true;
        }
        let own_meetings = self.board_of(&self.neighbours[0]).meetings();
        let mut ranks_at_work = 0;
        for neighbour in self.neighbours {
            let rank = neighbour.rank;
            let meetings = self.board_of(neighbour).meetings();
            assert!(meetings != Board::FAILED, "rank {rank} has failed");
            ranks_at_work += u32::from(meetings <= own_meetings);
        }
        ranks_at_work > 1
    }

    /// Only if there are several neighbours.
    #[inline(always)]
    fn board_of(&self, neighbour: &Neighbour) -> &'thread Board {
        // SAFETY: the host keeps a board there, which is all atomics.
        unsafe { &*self.pointer_to(neighbour.board) }
    }
}

/// On the CPU, the rank that is waited for may need this very core.
#[inline(always)]
pub(super) fn pause() {
    #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
    std::thread::yield_now();
}
