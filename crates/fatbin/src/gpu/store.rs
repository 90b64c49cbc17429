//! The memory of one GPU that no buffer has: its pools, and loans that are waiting to be returned.
//!
//! A *loan* is another library's memory, which `Buffer::from_raw` has borrowed. To return it is to drop its [`Owner`].

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::backend::{Backend, Place};
use crate::order::pool::{Block, Pool};
use crate::order::{Point, Timeline};
use crate::{Result, lock};

/// Sizes are rounded up to this, as drivers do.
const GRAIN_BYTES: usize = 512;
/// The device's pool keeps up to one part in this many of its memory.
const DEVICE_SHARE: usize = 8;
const MAX_POOLED_PINNED_BYTES: usize = 256 << 20;

/// What keeps another library's memory alive.
pub type Owner = Box<dyn Any + Send + Sync>;

pub struct Store {
    backend: Arc<dyn Backend>,
    on_device: Pool,
    pinned: Pool,
    /// Each is dropped once its points are done.
    loans: Mutex<VecDeque<(Owner, Vec<Point>)>>,
}

impl Store {
    pub fn new(backend: Arc<dyn Backend>, memory_bytes: usize) -> Self {
        Self {
            backend,
            on_device: Pool::new(memory_bytes / DEVICE_SHARE),
            pinned: Pool::new(MAX_POOLED_PINNED_BYTES),
            loans: Mutex::default(),
        }
    }

    pub fn pool(&self, place: Place) -> &Pool {
        match place {
            Place::Device => &self.on_device,
            Place::Pinned => &self.pinned,
        }
    }

    /// `stream` is where it will be used first. `None` if there is no room, even with the pools empty.
    pub fn allocate(
        &self,
        place: Place,
        bytes: usize,
        stream: Option<&Arc<Timeline>>,
    ) -> Result<Option<Block>> {
        let bytes = bytes.next_multiple_of(GRAIN_BYTES);
        if let Some(block) = self.pool(place).take(bytes, stream) {
            return Ok(Some(block));
        }
        let mut address = self.backend.allocate(place, bytes)?;
        if address.is_none() {
            self.release_all()?;
            address = self.backend.allocate(place, bytes)?;
        }
        Ok(address.map(|address| Block {
            address,
            bytes,
            busy_until: Vec::new(),
        }))
    }

    /// Drops `owner` once the work up to `busy_until` is done.
    pub fn return_loan(&self, owner: Owner, busy_until: Vec<Point>) {
        if busy_until.is_empty() {
            return;
        }
        // The buffers of one launch come back together, and to ask the driver once does for all.
        if !busy_until.iter().all(Point::is_marked) {
            // Else a program that never waits would keep all that it has ever borrowed.
            while let Some(finished) = self.take_oldest_loan_if_finished() {
                drop(finished);
            }
            // A borrowed stream may be gone by the time that we ask.
            busy_until.iter().for_each(Point::mark);
        }
        lock(&self.loans).push_back((owner, busy_until));
    }

    /// An owner's `drop` is the user's code, so it must not run under the lock.
    fn take_oldest_loan_if_finished(&self) -> Option<Owner> {
        let mut loans = lock(&self.loans);
        let (_, busy_until) = loans.front()?;
        if !are_done(busy_until) {
            return None;
        }
        loans.pop_front().map(|(owner, _)| owner)
    }

    pub fn return_finished_loans(&self) {
        let mut loans = std::mem::take(&mut *lock(&self.loans));
        loans.retain(|(_, busy_until)| !are_done(busy_until));
        lock(&self.loans).extend(loans);
    }

    pub fn has_excess(&self) -> bool {
        self.on_device.is_over_its_limit() || self.pinned.is_over_its_limit()
    }

    pub fn release_excess(&self) -> Result<()> {
        self.release(Pool::take_excess)
    }

    /// Waits for the work that still uses any of it, and gives all back to the driver and to the lenders.
    pub fn release_all(&self) -> Result<()> {
        let points: Vec<Point> = {
            let loans = lock(&self.loans);
            let lists = loans.iter().map(|(_, busy_until)| busy_until);
            lists.flatten().cloned().collect()
        };
        points.iter().try_for_each(Point::finish)?;
        self.return_finished_loans();
        self.release(|pool| pool.take_all_but(0))
    }

    fn release(&self, take: impl Fn(&Pool) -> Vec<Block>) -> Result<()> {
        let mut outcome = Ok(());
        for place in [Place::Device, Place::Pinned] {
            for block in take(self.pool(place)) {
                match block.busy_until.iter().try_for_each(Point::finish) {
                    // SAFETY: the pool has given up the block, and the work that used it is done.
                    Ok(()) => unsafe { self.backend.free(place, block.address) },
                    Err(error) => {
                        self.pool(place).put(block);
                        outcome = Err(error);
                    }
                }
            }
        }
        outcome
    }
}

fn are_done(points: &[Point]) -> bool {
    points.iter().all(|point| point.is_done().unwrap_or(false))
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.release_all().is_ok() {
            return;
        }
        for place in [Place::Device, Place::Pinned] {
            for block in self.pool(place).take_all_but(0) {
                // SAFETY: work that cannot be waited for is on a lost device, where nothing runs any more.
                unsafe { self.backend.free(place, block.address) };
            }
        }
    }
}
