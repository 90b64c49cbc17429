//! How far one stream's work has been queued, and how far it is known to be done.
//!
//! A signal after every launch would slow it by a quarter. So work only gets a number, its *position*. When something
//! must wait for a position, it takes the first *mark* from there on, which is a signal with the position that it
//! follows, and sets one if there is none.
//!
//! The launches between two marks are a *batch*, and share a record for their panic. A position is *settled* once its
//! work is done and no panic up to it is still to be reported.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::Need;
use super::panics::Panics;
use super::sync::{AtomicU64, Mutex, MutexGuard, lock};
use crate::Result;
use crate::backend::{Address, Queue, Record, Signal, Timing};

/// A stream that nobody waits for asks how far it is when it has this many marks or batches, so as not to pile them up.
const BACKLOG: usize = 16;

pub struct Timeline {
    id: u64,
    queue: Box<dyn Queue>,
    /// The work up to here is done.
    done: AtomicU64,
    /// And up to here it has no panic that is still to be reported.
    settled: AtomicU64,
    /// Held while work is queued, and never while the host waits.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queued: u64,
    /// In order. None is known to be done.
    marks: VecDeque<Mark>,
    panics: Panics,
    /// The latest waits for other streams, each as an ID and a position. To forget one costs only a second wait.
    followed: VecDeque<(u64, u64)>,
    /// `Some` once it gets no more work, with an error if its end could not be marked.
    end: Option<Result<()>>,
}

#[derive(Clone)]
struct Mark {
    position: u64,
    signal: Arc<dyn Signal>,
}

/// The end of one piece of a stream's work.
#[derive(Clone)]
pub struct Point {
    timeline: Arc<Timeline>,
    position: u64,
}

/// The right to queue one piece of work.
pub struct Turn<'a> {
    timeline: &'a Timeline,
    state: MutexGuard<'a, State>,
}

impl Turn<'_> {
    pub fn queue(&self) -> &dyn Queue {
        &*self.timeline.queue
    }

    /// The gate of the record that this work shares with its neighbours of the same `key`. That is the address of
    /// something which the record keeps alive.
    pub fn gate(
        &mut self,
        key: usize,
        new_record: impl FnOnce(&dyn Queue) -> Result<Record>,
    ) -> Result<Address> {
        if let Some(gate) = self.state.panics.open_gate(key) {
            return Ok(gate);
        }
        let record = new_record(self.queue())?;
        let gate = record.gate;
        let position = self.state.queued;
        let panics = &mut self.state.panics;
        panics.open(self.timeline.id, position, key, record);
        Ok(gate)
    }
}

impl Timeline {
    pub fn new(queue: Box<dyn Queue>) -> Arc<Self> {
        static NEXT_ID: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            queue,
            done: AtomicU64::new(0),
            settled: AtomicU64::new(0),
            state: Mutex::default(),
        })
    }

    pub fn raw(&self) -> *mut std::ffi::c_void {
        self.queue.raw()
    }

    pub(super) fn id(&self) -> u64 {
        self.id
    }

    pub fn point(self: &Arc<Self>, position: u64) -> Point {
        let timeline = self.clone();
        Point { timeline, position }
    }

    /// The end of the work so far.
    pub fn now(self: &Arc<Self>) -> Point {
        self.point(lock(&self.state).queued)
    }

    /// Gives `work` the next position, even if it fails.
    #[inline]
    pub(super) fn queue<T>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Turn) -> Result<T>,
    ) -> (u64, Result<T>) {
        let mut turn = Turn {
            timeline: self,
            state: lock(&self.state),
        };
        turn.state.queued += 1;
        let position = turn.state.queued;
        let outcome = work(&mut turn);
        let has_backlog = turn.state.panics.added_since_closing() > BACKLOG;
        drop(turn);
        if has_backlog {
            self.point(position).mark();
        }
        (position, outcome)
    }

    /// Sets a mark that notes the time. It also follows what other libraries have put into the stream.
    pub fn record(self: &Arc<Self>) -> Result<(Point, Arc<dyn Signal>)> {
        let (position, mark) = self.queue(|turn| self.add_mark(&mut turn.state, Timing::Timed));
        self.catch_up();
        Ok((self.point(position), mark?.signal))
    }

    fn add_mark(&self, state: &mut State, timing: Timing) -> Result<Mark> {
        // A borrowed stream may be gone by now.
        if let Some(Err(error)) = &state.end {
            return Err(error.clone());
        }
        let mark = Mark {
            position: state.queued,
            signal: self.queue.signal(timing)?,
        };
        state.panics.close();
        state.marks.push_back(mark.clone());
        Ok(mark)
    }

    /// `None` if the work up to `position` is known to be done.
    fn mark_for(&self, position: u64) -> Result<Option<Mark>> {
        let mut state = lock(&self.state);
        if position <= self.done.load(Acquire) {
            return Ok(None);
        }
        let first = state.marks.partition_point(|mark| mark.position < position);
        if let Some(mark) = state.marks.get(first) {
            return Ok(Some(mark.clone()));
        }
        let mark = self.add_mark(&mut state, Timing::Untimed)?;
        drop(state);
        self.catch_up();
        Ok(Some(mark))
    }

    /// Lets go of old marks whose signals have been given. An error is left for the next wait to find.
    fn catch_up(&self) {
        let oldest_of_many = || {
            let marks = &lock(&self.state).marks;
            marks.front().filter(|_| marks.len() > BACKLOG).cloned()
        };
        while let Some(mark) = oldest_of_many()
            && mark.signal.is_given().unwrap_or(false)
        {
            self.advance(mark.position);
        }
    }

    /// The work up to `position`, at which the batches were closed, is done.
    fn advance(&self, position: u64) {
        let mut state = lock(&self.state);
        let done = position.max(self.done.load(Acquire));
        let passed = state.marks.partition_point(|mark| mark.position <= done);
        state.marks.drain(..passed);
        let settled = state.panics.settle(done);
        self.settled.store(settled, Release);
        self.done.store(done, Release);
    }

    /// The first panic up to `position`, which is done. No panic up to there is reported again.
    fn report(&self, position: u64) -> Result<()> {
        if position <= self.settled.load(Acquire) {
            return Ok(());
        }
        let mut state = lock(&self.state);
        let panicked = state.panics.take_up_to(position);
        let settled = state.panics.settle(self.done.load(Acquire));
        self.settled.store(settled, Release);
        drop(state);
        panicked.map_or(Ok(()), |batch| Err(batch.watch.error()))
    }

    /// Holds this stream's later work back until `earlier`.
    pub fn follow(self: &Arc<Self>, earlier: &Point, need: Need) -> Result<()> {
        let other = &earlier.timeline;
        let is_covered = |&(id, position): &_| id == other.id && position >= earlier.position;
        let has_followed = lock(&self.state).followed.iter().any(is_covered);
        if !has_followed && let Some(mark) = other.mark_for(earlier.position)? {
            let waits_on_device = self.queue.wait_for(&*mark.signal)?;
            if !waits_on_device {
                earlier.finish()?;
            }
            let followed = &mut lock(&self.state).followed;
            followed.push_front((other.id, mark.position));
            followed.truncate(BACKLOG);
        }
        if need == Need::RoomOnly || earlier.is_settled() {
            return Ok(());
        }
        let batches = lock(&other.state).panics.up_to(earlier.position);
        // They get a position after the wait, so they are done when that is.
        let (_, inherited) = self.queue(|turn| {
            let position = turn.state.queued;
            for batch in batches {
                turn.state.panics.inherit(self.id, position, batch);
            }
            Ok(())
        });
        inherited
    }

    /// Waits for all the stream's work, that of other libraries too, and reports a panic.
    pub fn synchronize(&self) -> Result<()> {
        let position = self.drain()?;
        self.report(position)
    }

    fn drain(&self) -> Result<u64> {
        let mut state = lock(&self.state);
        state.panics.close();
        let position = state.queued;
        drop(state);
        self.queue.drain()?;
        self.advance(position);
        Ok(position)
    }

    /// No more work comes, and the driver's stream is not used again: a last mark stands in for it.
    pub fn end(self: &Arc<Self>) {
        let marked = self.mark_for(self.now().position).map(drop);
        let outcome = marked.or_else(|_| self.drain().map(drop));
        lock(&self.state).end = Some(outcome);
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.state).end.is_some()
    }
}

impl Point {
    pub fn timeline(&self) -> &Arc<Timeline> {
        &self.timeline
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn is_on(&self, timeline: &Arc<Timeline>) -> bool {
        Arc::ptr_eq(&self.timeline, timeline)
    }

    /// It stays if it is later.
    pub(super) fn move_up_to(&mut self, position: u64) {
        self.position = self.position.max(position);
    }

    /// Does not ask the driver.
    pub fn is_known_done(&self) -> bool {
        self.position <= self.timeline.done.load(Acquire)
    }

    /// Whether it is known to be done, with no panic to report.
    pub(super) fn is_settled(&self) -> bool {
        self.position <= self.timeline.settled.load(Acquire)
    }

    /// Whether a mark follows it, so that it can be asked for with no further use of the stream.
    pub fn is_marked(&self) -> bool {
        let state = lock(&self.timeline.state);
        let last = state.marks.back();
        last.is_some_and(|mark| mark.position >= self.position)
    }

    /// Sets a mark now, so that a later wait for this point does not also wait for what comes after it.
    pub fn mark(&self) {
        // Without it that wait is only longer, and finds the error.
        let _ = self.timeline.mark_for(self.position);
    }

    /// Asks the driver, and does not wait.
    pub fn is_done(&self) -> Result<bool> {
        let Some(mark) = self.timeline.mark_for(self.position)? else {
            return Ok(true);
        };
        let is_given = mark.signal.is_given()?;
        if is_given {
            self.timeline.advance(mark.position);
        }
        Ok(is_given)
    }

    /// Waits, and leaves a panic for `wait`.
    pub fn finish(&self) -> Result<()> {
        if let Some(mark) = self.timeline.mark_for(self.position)? {
            mark.signal.wait()?;
            self.timeline.advance(mark.position);
        }
        Ok(())
    }

    /// Waits, and reports a panic.
    pub fn wait(&self) -> Result<()> {
        self.finish()?;
        self.timeline.report(self.position)
    }
}
