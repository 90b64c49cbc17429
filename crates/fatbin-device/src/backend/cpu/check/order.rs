//! Which accesses a GPU is sure to make before which others.
//!
//! Threads meet in groups whose size is a power of two: a part of a wave, a wave, the block. Any two
//! groups are apart or one holds the other. So a thread needs no vector clock, but only the time of
//! its last barrier for each *level*, the logarithm of a group's size.
//!
//! Atomics cannot be watched, so an acquiring fence is taken to have seen every releasing fence that
//! has run before it, within their scopes. That can hide a race, but never makes one up.

use core::ops::Range;
use std::vec::Vec;

use super::super::positions::Position;
use crate::scope::Scope;

/// From a thread alone to a block of 1024.
const LEVELS: usize = 11;

/// Counts the barriers and fences of a launch.
type Time = u64;

/// A point in the run of one thread.
#[derive(Clone, Copy)]
pub struct Moment {
    /// In the order in which blocks have run.
    block: usize,
    thread: usize,
    time: Time,
}

impl Moment {
    /// The level of the least group that has both threads, or [`LEVELS`] if their blocks differ.
    pub fn distance(self, other: Self) -> usize {
        if self.block != other.block {
            return LEVELS;
        }
        (usize::BITS - (self.thread ^ other.thread).leading_zeros()) as usize
    }
}

/// What a thread is sure to have seen.
#[derive(Clone, Copy, Default)]
struct View {
    /// For each level, its last barrier that all of that group took part in.
    barriers: [Time; LEVELS],
    /// The last acquiring fence that it comes after.
    acquired: Time,
    /// The same of those that reach other blocks.
    acquired_widely: Time,
}

impl View {
    /// Whether barriers put `earlier` before `own`, which is a moment with this view.
    fn has_met(&self, own: Moment, earlier: Moment) -> bool {
        match own.distance(earlier) {
            0 => earlier.time <= own.time,
            LEVELS => false,
            level => earlier.time < self.barriers[level],
        }
    }
}

/// A releasing fence.
struct Release {
    moment: Moment,
    view: View,
    scope: Scope,
}

#[derive(Default)]
pub struct Order {
    time: Time,
    /// Those that have begun. The last is running.
    blocks: Vec<Position>,
    /// Of the threads of the running block.
    views: Vec<View>,
    running_thread: usize,
    /// Of the whole launch, in order.
    releases: Vec<Release>,
    /// The latest `acquired_widely` that a thread of the running block has released.
    passed_on: Time,
}

impl Order {
    pub fn begin_block(&mut self, position: Position, threads: usize) {
        self.blocks.push(position);
        self.passed_on = 0;
        self.views.clear();
        self.views.resize(threads, View::default());
    }

    pub fn switch_to(&mut self, thread: usize) {
        self.running_thread = thread;
    }

    pub fn now(&self) -> Moment {
        Moment {
            block: self.blocks.len() - 1,
            thread: self.running_thread,
            time: self.time,
        }
    }

    /// Notes a barrier of `group`, whose last threads need not exist.
    pub fn meet(&mut self, group: Range<usize>) {
        self.time += 1;
        let level = group.len().ilog2() as usize;
        let end = group.end.min(self.views.len());
        let views = &mut self.views[group.start..end];
        let latest = |of: fn(&View) -> Time| views.iter().map(of).fold(0, Time::max);
        let acquired = latest(|view| view.acquired);
        let acquired_widely = latest(|view| view.acquired_widely);
        for view in views {
            view.barriers[..=level].fill(self.time);
            view.acquired = acquired;
            view.acquired_widely = acquired_widely;
        }
    }

    pub fn acquire(&mut self, scope: Scope) {
        self.time += 1;
        let view = &mut self.views[self.running_thread];
        view.acquired = self.time;
        view.acquired_widely = match scope {
            Scope::Block => view.acquired_widely.max(self.passed_on),
            _ => self.time,
        };
    }

    pub fn release(&mut self, scope: Scope) {
        let moment = self.now();
        let view = self.views[self.running_thread];
        self.passed_on = self.passed_on.max(view.acquired_widely);
        self.releases.push(Release {
            moment,
            view,
            scope,
        });
        self.time += 1;
    }

    /// Whether the running thread is sure to come after `earlier`.
    pub fn is_past(&self, earlier: Moment) -> bool {
        let now = self.now();
        let view = &self.views[self.running_thread];
        if view.has_met(now, earlier) {
            return true;
        }
        if earlier.block == now.block {
            let mut releases = self.releases_of(earlier, view.acquired);
            releases.next().is_some()
        } else {
            let mut releases = self.releases_of(earlier, view.acquired_widely);
            releases.any(|release| release.scope != Scope::Block)
        }
    }

    /// The releases in the block of `access` that come after it, up to the time `end`.
    fn releases_of(&self, access: Moment, end: Time) -> impl Iterator<Item = &Release> {
        let is_too_early = |release: &Release| {
            (release.moment.block, release.moment.time) < (access.block, access.time)
        };
        let later = &self.releases[self.releases.partition_point(is_too_early)..];
        let in_time = later.iter().take_while(move |release| {
            release.moment.block == access.block && release.moment.time < end
        });
        // A thread also releases what it has acquired from another.
        let mut first_released = Time::MAX;
        in_time.filter(move |Release { moment, view, .. }| {
            let comes_after = view.has_met(*moment, access) || first_released < view.acquired;
            if comes_after {
                first_released = first_released.min(moment.time);
            }
            comes_after
        })
    }

    /// The thread's number in its block, and that block's position.
    pub fn thread_of(&self, moment: Moment) -> (usize, Position) {
        (moment.thread, self.blocks[moment.block])
    }
}
