//! Remembers who has used each slot, to find races and reads of shared memory that nobody has set.

use core::ops::Range;
use std::format;
use std::string::String;

use super::super::positions::Position;
use super::super::turns::Site;
use super::order::{Moment, Order};
use super::spans::Spans;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

#[derive(Clone, Copy)]
struct Access {
    moment: Moment,
    site: Site,
}

/// The accesses to a slot that a later one may race with.
#[derive(Clone, Default)]
struct History {
    write: Option<Access>,
    /// The latest since the write, and the one farthest from it that no barrier has put before it.
    /// A barrier that both have taken part in has had all the other readers too.
    reads: [Option<Access>; 2],
}

impl History {
    fn unordered_reads(&self, order: &Order) -> impl Iterator<Item = Access> {
        let reads = self.reads.into_iter().flatten();
        reads.filter(|read| !order.is_past(read.moment))
    }

    /// An access with which the running thread would race.
    fn rival(&self, usage: Use, order: &Order) -> Option<(Use, Access)> {
        if let Some(write) = self.write
            && !order.is_past(write.moment)
        {
            return Some((Use::Write, write));
        }
        match usage {
            Use::Read => None,
            Use::Write => Some((Use::Read, self.unordered_reads(order).next()?)),
        }
    }

    fn add(&mut self, usage: Use, access: Access, order: &Order) {
        match usage {
            Use::Read => {
                let distance = |read: &Access| read.moment.distance(access.moment);
                let farthest = self.unordered_reads(order).max_by_key(distance);
                self.reads = [Some(access), farthest];
            }
            Use::Write => {
                self.write = Some(access);
                self.reads = [None; 2];
            }
        }
    }
}

#[derive(Default)]
pub struct Races {
    pub order: Order,
    /// The addresses of the running block's.
    pub shared_memory: Range<usize>,
    shared_slots: Spans<History>,
    buffer_slots: Spans<History>,
}

impl Races {
    pub fn begin_block(&mut self, position: Position, threads: usize) {
        self.order.begin_block(position, threads);
        self.shared_slots = Spans::default();
    }

    /// Notes an access of the running thread, or says what is wrong with it.
    pub fn note(&mut self, usage: Use, bytes: Range<usize>, site: Site) -> Result<(), String> {
        let order = &self.order;
        let moment = order.now();
        let is_shared = self.shared_memory.contains(&bytes.start);
        let slots = if is_shared {
            &mut self.shared_slots
        } else {
            &mut self.buffer_slots
        };
        slots.update(bytes, |history| {
            if let Some((earlier_use, earlier)) = history.rival(usage, order) {
                return Err(describe_race(order, is_shared, usage, earlier_use, earlier));
            }
            if is_shared && usage == Use::Read && history.write.is_none() {
                return Err(describe_unset_read(order));
            }
            history.add(usage, Access { moment, site }, order);
            Ok(())
        })
    }
}

fn name(order: &Order, moment: Moment) -> String {
    let (thread, block) = order.thread_of(moment);
    format!("thread {thread} of block {block:?}")
}

fn describe_unset_read(order: &Order) -> String {
    format!(
        "{} reads a shared slot that no thread of its block has set: \
         set it first, with a barrier in between if another thread does",
        name(order, order.now())
    )
}

fn describe_race(
    order: &Order,
    is_shared: bool,
    usage: Use,
    earlier_use: Use,
    earlier: Access,
) -> String {
    let verb = |usage| match usage {
        Use::Read => "reads",
        Use::Write => "writes",
    };
    let memory = if is_shared {
        "shared memory"
    } else {
        "a buffer"
    };
    let (_, this_block) = order.thread_of(order.now());
    let (_, earlier_block) = order.thread_of(earlier.moment);
    let remedy = if this_block == earlier_block {
        "put a barrier between them, or give each thread slots of its own"
    } else {
        "give each block slots of its own, or use two launches"
    };
    format!(
        "race in {memory}: {} {} a slot here that {} {} at {}: {remedy}; \
         if an atomic orders them, show that with `atomic::fence` after the one and before the other",
        name(order, order.now()),
        verb(usage),
        name(order, earlier.moment),
        verb(earlier_use),
        earlier.site,
    )
}
