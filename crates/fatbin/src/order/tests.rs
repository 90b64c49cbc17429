//! Threads claim ranges on many streams, in many interleavings, against a model of a GPU that runs nothing.
//!
//! Each of the model's queues keeps a vector clock: how much of every queue's work its next work is sure to follow.
//! So a missing wait shows whatever the order in which a real GPU would have run the work.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use fatbin_device::__private::Access;
use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler};
use shuttle::{Runner, thread};

use super::pool::{Block, Pool};
use super::sync::{Mutex, lock};
use super::{Claim, Ledger, Timeline, submit};
use crate::Result;
use crate::backend::{Address, Captured, Function, Queue, Route, Signal, Timing};
use crate::launch::Job;

const STREAMS: usize = 3;

type Clock = [u64; STREAMS];

fn join(clock: &mut Clock, other: Clock) {
    for (own, other) in clock.iter_mut().zip(other) {
        *own = other.max(*own);
    }
}

#[derive(Default)]
struct Gpu {
    queues: [Clock; STREAMS],
    /// What the host has waited for. All later work follows it.
    host: Clock,
    /// Each with its queue, and its number there.
    accesses: Vec<(usize, u64, Range<Address>, Access)>,
}

impl Gpu {
    fn access(&mut self, queue: usize, range: Range<Address>, access: Access) {
        join(&mut self.queues[queue], self.host);
        let clock = &mut self.queues[queue];
        for (other, number, earlier, its_access) in &self.accesses {
            let overlaps = earlier.start < range.end && range.start < earlier.end;
            let conflicts = overlaps && [access, *its_access].contains(&Access::Write);
            assert!(
                !conflicts || *number <= clock[*other],
                "{range:?} races with {earlier:?}"
            );
        }
        clock[queue] += 1;
        self.accesses.push((queue, clock[queue], range, access));
    }
}

struct ModelQueue(Arc<Mutex<Gpu>>, usize);

struct ModelSignal(Arc<Mutex<Gpu>>, Clock);

impl Queue for ModelQueue {
    unsafe fn zero(&self, range: Range<Address>) -> Result<()> {
        lock(&self.0).access(self.1, range, Access::Write);
        Ok(())
    }

    unsafe fn copy(&self, _: &Route, _: Address, from: Range<Address>) -> Result<()> {
        lock(&self.0).access(self.1, from, Access::Read);
        Ok(())
    }

    fn signal(&self, _: Timing) -> Result<Arc<dyn Signal>> {
        Ok(Arc::new(ModelSignal(
            self.0.clone(),
            lock(&self.0).queues[self.1],
        )))
    }

    fn wait_for(&self, signal: &dyn Signal) -> Result<bool> {
        let ModelSignal(_, clock) = (signal as &dyn std::any::Any).downcast_ref().unwrap();
        join(&mut lock(&self.0).queues[self.1], *clock);
        Ok(true)
    }

    fn drain(&self) -> Result<()> {
        self.signal(Timing::Untimed)?.wait()
    }

    unsafe fn launch(&self, _: Function, _: Address, _: &mut Job) -> Result<()> {
        unreachable!()
    }

    unsafe fn replay(&self, _: &Captured) -> Result<()> {
        unreachable!()
    }

    fn raw(&self) -> *mut c_void {
        unreachable!()
    }
}

impl Signal for ModelSignal {
    fn is_given(&self) -> Result<bool> {
        let host = lock(&self.0).host;
        Ok(self.1.iter().zip(host).all(|(&own, host)| own <= host))
    }

    fn wait(&self) -> Result<()> {
        join(&mut lock(&self.0).host, self.1);
        Ok(())
    }

    fn since(&self, _: &dyn Signal) -> Result<Duration> {
        unreachable!()
    }
}

type Streams = [Arc<Timeline>; STREAMS];

fn in_interleavings(
    scheduler: impl Scheduler + 'static,
    test: impl Fn(&Streams, &Mutex<Gpu>) + Send + Sync + 'static,
) {
    let mut config = shuttle::Config::new();
    config.failure_persistence = shuttle::FailurePersistence::None;
    Runner::new(scheduler, config).run(move || {
        let gpu = Arc::new(Mutex::new(Gpu::default()));
        let queue = |number| Box::new(ModelQueue(gpu.clone(), number));
        test(
            &std::array::from_fn(|number| Timeline::new(queue(number))),
            &gpu,
        );
    });
}

fn touch(stream: &Arc<Timeline>, ledger: &Ledger, range: Range<Address>, access: Access) {
    let claim = Claim {
        ledger,
        range: range.clone(),
        access,
    };
    // SAFETY: the model uses no memory.
    let outcome = submit(stream, [claim].into_iter(), |turn| unsafe {
        match access {
            Access::Read => turn.queue().copy(&Route::Within, 0, range),
            Access::Write => turn.queue().zero(range),
        }
    });
    outcome.unwrap();
}

fn random_below(end: usize) -> usize {
    use shuttle::rand::Rng;
    shuttle::rand::thread_rng().gen_range(0..end)
}

#[test]
fn a_write_follows_all_readers_whenever_they_were_queued() {
    // It holds a thread back at a few places, for as long as the others can go on.
    let scheduler = PctScheduler::new_from_seed(1, 3, 3000);
    in_interleavings(scheduler, |streams, _| {
        let ledger = Ledger::default();
        touch(&streams[0], &ledger, 0..8, Access::Write);
        thread::scope(|scope| {
            for stream in [&streams[1], &streams[1], &streams[2]] {
                scope.spawn(|| {
                    stream.now().mark();
                    touch(stream, &ledger, 0..8, Access::Read);
                });
            }
            scope.spawn(|| streams[random_below(STREAMS)].synchronize().unwrap());
        });
        touch(&streams[0], &ledger, 3..4, Access::Write);
    });
}

#[test]
fn threads_with_parts_of_their_own_never_race() {
    const PART: usize = 24;
    in_interleavings(RandomScheduler::new_from_seed(1, 100), |streams, _| {
        let ledger = Ledger::default();
        // The last part is read by all. There are enough uses for the ledger to merge some.
        touch(&streams[0], &ledger, 0..3 * PART, Access::Write);
        let work_on = |part: usize| {
            for _ in 0..40 {
                let (part, access) = [
                    (part, Access::Write),
                    (part, Access::Read),
                    (2, Access::Read),
                ][random_below(3)];
                let start = part * PART + random_below(PART - 1);
                let range = start..start + 1 + random_below(2);
                touch(&streams[random_below(STREAMS)], &ledger, range, access);
            }
            streams[part].now().finish().unwrap();
        };
        thread::scope(|scope| {
            scope.spawn(|| work_on(0));
            scope.spawn(|| work_on(1));
        });
        for start in (0..3 * PART).rev() {
            touch(
                &streams[start % STREAMS],
                &ledger,
                start..start + 1,
                Access::Write,
            );
        }
    });
}

#[test]
fn the_next_owner_of_a_block_follows_the_last() {
    in_interleavings(RandomScheduler::new_from_seed(1, 300), |streams, _| {
        // With no room, it hands out blocks that are still busy.
        let pool = Pool::new(0);
        let new_block = |address| Block {
            address,
            bytes: 8,
            busy_until: Vec::new(),
        };
        let use_temporaries = |first_address: Address| {
            for address in (first_address..).step_by(8).take(3) {
                let stream = &streams[random_below(STREAMS)];
                let mut block = pool.take(8, Some(stream)).unwrap_or(new_block(address));
                let range = block.address..block.address + 8;
                let ledger = Ledger::after(block.busy_until);
                touch(stream, &ledger, range.clone(), Access::Write);
                touch(
                    &streams[random_below(STREAMS)],
                    &ledger,
                    range,
                    Access::Read,
                );
                block.busy_until = ledger.last_uses();
                pool.put(block);
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| use_temporaries(0));
            scope.spawn(|| use_temporaries(100));
        });
    });
}

#[test]
fn only_conflicts_make_a_stream_wait_and_nothing_makes_the_host() {
    in_interleavings(RandomScheduler::new_from_seed(1, 1), |streams, gpu| {
        let ledger = Ledger::default();
        touch(&streams[0], &ledger, 0..4, Access::Write);
        touch(&streams[1], &ledger, 4..8, Access::Write);
        touch(&streams[0], &ledger, 8..9, Access::Read);
        touch(&streams[2], &ledger, 7..9, Access::Read);
        let gpu = lock(gpu);
        assert_eq!(gpu.queues, [[2, 0, 0], [0, 1, 0], [0, 1, 1]]);
        assert_eq!(gpu.host, [0; STREAMS]);
    });
}
