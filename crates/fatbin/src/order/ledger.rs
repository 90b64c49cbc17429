//! Which streams may still be using which parts of an allocation.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use fatbin_device::__private::Access;

use super::sync::{AtomicU64, Mutex, lock};
use super::{Need, Point, Timeline};
use crate::Result;
use crate::backend::Address;

/// Past this, old uses of one stream are merged. That can only add waits.
const MAX_USES: usize = 32;

/// No timeline has this ID.
const SEVERAL: u64 = u64::MAX;

pub struct Ledger {
    uses: Mutex<Vec<Use>>,
    /// The ID of the timeline that has all the uses, or [`SEVERAL`]. It spares most launches a lock.
    only_user: AtomicU64,
}

impl Default for Ledger {
    fn default() -> Self {
        Self::after(Vec::new())
    }
}

struct Use {
    point: Point,
    range: Range<Address>,
    access: Access,
    need: Need,
}

/// A range that work is about to use.
#[derive(Clone)]
pub struct Claim<'a> {
    pub ledger: &'a Ledger,
    pub range: Range<Address>,
    pub access: Access,
}

impl Ledger {
    /// For memory that its last owner's work uses until `points`.
    pub fn after(points: Vec<Point>) -> Self {
        let of_last_owner = |point| Use {
            point,
            range: 0..Address::MAX,
            access: Access::Write,
            need: Need::RoomOnly,
        };
        Self {
            uses: Mutex::new(points.into_iter().map(of_last_owner).collect()),
            only_user: AtomicU64::new(SEVERAL),
        }
    }

    /// For each stream that may still be using the memory, its last use.
    pub fn last_uses(&self) -> Vec<Point> {
        let mut last: Vec<Point> = Vec::new();
        for Use { point, .. } in lock(&self.uses).iter() {
            if point.is_known_done() {
                continue;
            }
            match last.iter_mut().find(|other| other.is_on(point.timeline())) {
                Some(other) => other.move_up_to(point.position()),
                None => last.push(point.clone()),
            }
        }
        last
    }
}

impl Use {
    /// Whether nothing need wait for it, or learn of its panic.
    fn is_over(&self) -> bool {
        match self.need {
            Need::Result => self.point.is_settled(),
            Need::RoomOnly => self.point.is_known_done(),
        }
    }

    fn absorb(&mut self, other: Self) {
        self.point.move_up_to(other.point.position());
        self.range.start = self.range.start.min(other.range.start);
        self.range.end = self.range.end.max(other.range.end);
        if other.access == Access::Write {
            self.access = Access::Write;
        }
    }
}

impl Claim<'_> {
    /// The uses that must end first, but for those of `own`, which does its work in order.
    #[inline]
    pub fn conflicts(&self, own: Option<&Arc<Timeline>>) -> Vec<(Point, Need)> {
        // A use that conflicts was noted before our borrow began, so it shows here.
        if own.is_some_and(|own| own.id() == self.ledger.only_user.load(Acquire)) {
            return Vec::new();
        }
        let uses = lock(&self.ledger.uses);
        let others = uses
            .iter()
            .filter(|used| own.is_none_or(|own| !used.point.is_on(own)));
        others
            .filter(|used| self.conflicts_with(used) && !used.is_over())
            .map(|used| (used.point.clone(), used.need))
            .collect()
    }

    /// Has the host wait for the conflicts. With [`Need::Result`] it gets their panics.
    pub fn wait(&self, own: Option<&Arc<Timeline>>, need: Need) -> Result<()> {
        for (earlier, its_need) in self.conflicts(own) {
            match (need, its_need) {
                (Need::Result, Need::Result) => earlier.wait()?,
                _ => earlier.finish()?,
            }
        }
        Ok(())
    }

    /// The work is queued at `position` of `timeline`, after all its conflicts.
    #[inline]
    pub(super) fn note(self, timeline: &Arc<Timeline>, position: u64) {
        if self.range.is_empty() {
            return;
        }
        let mut uses = lock(&self.ledger.uses);
        if let Some(last) = uses.last_mut().filter(|last| self.repeats(last, timeline)) {
            last.point.move_up_to(position);
            return;
        }
        uses.retain(|used| !self.takes_the_place_of(used, timeline, position) && !used.is_over());
        uses.push(Use {
            point: timeline.point(position),
            range: self.range,
            access: self.access,
            need: Need::Result,
        });
        if uses.len() > MAX_USES {
            merge_oldest_pair(&mut uses);
        }
        let is_alone = uses.iter().all(|used| used.point.is_on(timeline));
        let only_user = if is_alone { timeline.id() } else { SEVERAL };
        self.ledger.only_user.store(only_user, Release);
    }

    fn repeats(&self, used: &Use, timeline: &Arc<Timeline>) -> bool {
        used.point.is_on(timeline)
            && used.range == self.range
            && used.access == self.access
            && used.need == Need::Result
    }

    fn conflicts_with(&self, used: &Use) -> bool {
        let start = self.range.start.max(used.range.start);
        let end = self.range.end.min(used.range.end);
        start < end && (self.access == Access::Write || used.access == Access::Write)
    }

    /// Whether all that would wait for `used` will wait for this, and this comes after `used`.
    fn takes_the_place_of(&self, used: &Use, timeline: &Arc<Timeline>, position: u64) -> bool {
        let covers = self.range.start <= used.range.start && used.range.end <= self.range.end;
        // Two threads that read on one stream may get here in either order.
        let comes_after = match used.point.is_on(timeline) {
            true => used.point.position() <= position,
            false => self.access == Access::Write,
        };
        covers && comes_after && (self.access == Access::Write || used.access == Access::Read)
    }
}

fn merge_oldest_pair(uses: &mut Vec<Use>) {
    for (first, used) in uses.iter().enumerate() {
        let is_alike =
            |other: &Use| other.point.is_on(used.point.timeline()) && other.need == used.need;
        if let Some(distance) = uses[first + 1..].iter().position(is_alike) {
            let second = uses.remove(first + 1 + distance);
            uses[first].absorb(second);
            return;
        }
    }
}
