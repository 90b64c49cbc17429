//! One vendor's devices, and everything that has been made on them.

use std::collections::BTreeMap;

use crate::codes::{INVALID_DEVICE, Outcome};
use crate::current;
use crate::log::violation;
use crate::memory::Allocation;
use crate::modules::{Function, Module};
use crate::setup::{self, Gpu, Setup, Vendor};
use crate::sharing::Mapped;
use crate::streams::{Signal, Stream, Work};

/// What a handle or an address stands for.
pub enum Thing {
    Memory(Allocation),
    Pinned(Allocation),
    Mapped(Mapped),
    Module(Module),
    Stream(Stream),
    Event {
        is_timed: bool,
        /// Its position in `Machine::signals`.
        recorded: Option<usize>,
    },
    /// Or an instance of one.
    Graph(Vec<Work>),
}

pub struct Machine {
    pub vendor: Vendor,
    pub setup: Setup,
    /// With its device, by handle or address.
    pub things: BTreeMap<usize, (usize, Thing)>,
    /// A function's handle is its position, counted from 1.
    pub functions: Vec<Function>,
    /// The GPU of each share of a primary context.
    pub contexts: Vec<i32>,
    /// Each GPU that has been let into another's memory, and that one.
    pub peers: Vec<(usize, usize)>,
    pub signals: Vec<Signal>,
    pub random: Option<fastrand::Rng>,
    ticks: usize,
}

impl Machine {
    pub fn new(vendor: Vendor) -> Self {
        Self {
            vendor,
            setup: Setup::of(vendor),
            things: BTreeMap::new(),
            functions: Vec::new(),
            contexts: Vec::new(),
            peers: Vec::new(),
            signals: Vec::new(),
            random: setup::seed().map(fastrand::Rng::with_seed),
            ticks: 0,
        }
    }

    pub fn gpu(&self, ordinal: i32) -> Outcome<&Gpu> {
        self.setup.gpus.get(ordinal as usize).ok_or(INVALID_DEVICE)
    }

    pub fn current(&self) -> Outcome<usize> {
        current::get(self.vendor).ok_or_else(|| violation("no device was made current"))
    }

    /// A number that is greater than all before it. It serves as a handle, and as the time.
    pub fn tick(&mut self) -> usize {
        self.ticks += 1;
        self.ticks
    }

    /// Puts `thing` on the current device, and gives its handle or address.
    pub fn add(&mut self, thing: Thing) -> Outcome<usize> {
        let handle = match &thing {
            Thing::Memory(allocation) | Thing::Pinned(allocation) => allocation.address(),
            Thing::Mapped(mapped) => mapped.range.start,
            _ => self.tick(),
        };
        let device = self.current()?;
        self.things.insert(handle, (device, thing));
        Ok(handle)
    }

    /// A thing of the current device.
    pub fn get(&mut self, handle: usize) -> Outcome<&mut Thing> {
        let current = self.current()?;
        match self.things.get_mut(&handle) {
            Some((device, thing)) if *device == current => Ok(thing),
            _ => Err(violation("a handle is dead or of another device")),
        }
    }

    /// A thing of any device.
    pub fn find(&self, handle: usize) -> Option<&Thing> {
        let (_, thing) = self.things.get(&handle)?;
        Some(thing)
    }

    pub fn remove(&mut self, handle: usize) -> Outcome<Thing> {
        match self.things.remove(&handle) {
            Some((_, thing)) => Ok(thing),
            None => Err(violation("a handle is freed twice")),
        }
    }
}
