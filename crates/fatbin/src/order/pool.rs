//! Memory that the program has dropped, kept for the next allocation.
//!
//! A driver's own `free` waits for the whole GPU. So a dropped buffer comes here at once, with the points up to
//! which work still uses it, and its next owner's work is ordered after those.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::sync::{Mutex, lock};
use super::{Point, Timeline};
use crate::backend::Address;

/// With this many blocks that fit and are all busy, one is taken anyway. Else a host that runs ahead of the GPU
/// would fill its memory.
const MAX_BUSY_BLOCKS: usize = 16;

/// One allocation of the driver's.
pub struct Block {
    pub address: Address,
    pub bytes: usize,
    pub busy_until: Vec<Point>,
}

pub struct Pool {
    /// It gives up what it holds beyond this, whenever that makes nobody wait.
    limit_bytes: usize,
    shelf: Mutex<Shelf>,
}

/// A block's size, and its number in the order of coming.
type Key = (usize, u64);

#[derive(Default)]
struct Shelf {
    blocks: BTreeMap<Key, Block>,
    bytes: usize,
    arrivals: u64,
}

impl Shelf {
    fn remove(&mut self, key: Key) -> Option<Block> {
        let block = self.blocks.remove(&key)?;
        self.bytes -= block.bytes;
        Some(block)
    }

    /// The smallest first, and of one size the oldest.
    fn fitting(&self, bytes: usize) -> impl Iterator<Item = (&Key, &Block)> {
        let keys: RangeInclusive<Key> = (bytes, 0)..=(bytes.saturating_add(bytes / 4), u64::MAX);
        self.blocks.range(keys).take(MAX_BUSY_BLOCKS)
    }

    fn take_ready(&mut self, bytes: usize, stream: Option<&Arc<Timeline>>) -> Option<Block> {
        let is_no_obstacle =
            |point: &Point| point.is_known_done() || stream.is_some_and(|own| point.is_on(own));
        let is_ready = |block: &Block| block.busy_until.iter().all(is_no_obstacle);
        let (&key, _) = self.fitting(bytes).find(|(_, block)| is_ready(block))?;
        self.remove(key)
    }
}

impl Pool {
    pub fn new(limit_bytes: usize) -> Self {
        Self {
            limit_bytes,
            shelf: Mutex::default(),
        }
    }

    pub fn bytes(&self) -> usize {
        lock(&self.shelf).bytes
    }

    pub fn is_over_its_limit(&self) -> bool {
        self.bytes() > self.limit_bytes
    }

    pub fn put(&self, block: Block) {
        let mut shelf = lock(&self.shelf);
        shelf.arrivals += 1;
        shelf.bytes += block.bytes;
        let key = (block.bytes, shelf.arrivals);
        shelf.blocks.insert(key, block);
    }

    /// A block of `bytes` or up to a quarter more, if possible one for which `stream` need not wait.
    pub fn take(&self, bytes: usize, stream: Option<&Arc<Timeline>>) -> Option<Block> {
        let mut shelf = lock(&self.shelf);
        if let Some(block) = shelf.take_ready(bytes, stream) {
            return Some(block);
        }
        let (_, oldest) = shelf.fitting(bytes).next()?;
        let busy_until = oldest.busy_until.clone();
        drop(shelf);
        for point in busy_until {
            // This brings `is_known_done` up to date. A block that cannot be asked about counts as busy.
            let _ = point.is_done();
        }

        let mut shelf = lock(&self.shelf);
        if let Some(block) = shelf.take_ready(bytes, stream) {
            return Some(block);
        }
        let has_many = shelf.fitting(bytes).count() == MAX_BUSY_BLOCKS;
        let (&key, _) = shelf.fitting(bytes).next()?;
        if has_many || shelf.bytes > self.limit_bytes {
            return shelf.remove(key);
        }
        None
    }

    /// The oldest blocks, as many as bring it within its limit.
    pub fn take_excess(&self) -> Vec<Block> {
        self.take_all_but(self.limit_bytes)
    }

    pub fn take_all_but(&self, bytes: usize) -> Vec<Block> {
        let mut shelf = lock(&self.shelf);
        let mut keys: Vec<Key> = shelf.blocks.keys().copied().collect();
        keys.sort_by_key(|&(_, arrival)| arrival);
        let mut taken = Vec::new();
        for key in keys {
            if shelf.bytes > bytes {
                taken.extend(shelf.remove(key));
            }
        }
        taken
    }
}
