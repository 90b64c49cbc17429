//! One vendor's devices, and everything that has been made on them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::calls::{CURRENT, number_in, require};
use crate::judge::Code;
use crate::sharing::Mapped;
use crate::streams::{Signal, Stream, Work};

#[derive(Clone, Copy, PartialEq)]
pub enum Vendor {
    Hip,
    Cuda,
}

pub type Outcome<T = ()> = Result<T, i32>;

pub const INVALID_VALUE: i32 = 1;
pub const NOT_FOUND: i32 = 500;
const MEMORY_BYTES: usize = 24 << 30;

pub enum Thing {
    Memory(Vec<u128>, usize),
    Pinned(Vec<u128>, usize),
    Mapped(Mapped),
    /// The image's address and first word, to see that it stays alive, and the address of each variable.
    Module(Code, (usize, u64), BTreeMap<String, usize>),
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
    pub version: u64,
    pub init_error: i32,
    pub gpus: Vec<Value>,
    /// With its device, by handle or address.
    pub things: BTreeMap<usize, (usize, Thing)>,
    /// The module and the name behind each function handle.
    pub functions: Vec<crate::run::Function>,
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
        let (variable, filters) = match vendor {
            Vendor::Hip => (
                "STAND_IN_HIP",
                &["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"][..],
            ),
            Vendor::Cuda => ("STAND_IN_CUDA", &["CUDA_VISIBLE_DEVICES"][..]),
        };
        let config: Value = std::env::var(variable)
            .map_or(Value::Null, |json| serde_json::from_str(&json).unwrap());
        let mut gpus = config["gpus"].as_array().cloned().unwrap_or_default();
        for list in filters.iter().filter_map(|name| std::env::var(name).ok()) {
            gpus = list
                .split(',')
                .map_while(|index| gpus.get(index.parse::<usize>().ok()?).cloned())
                .collect();
        }
        let version = config["version"]
            .as_u64()
            .unwrap_or(if vendor == Vendor::Hip { 604 } else { 1300 });
        let init_error = config["init_error"]
            .as_i64()
            .map_or(if gpus.is_empty() { 100 } else { 0 }, |code| code as i32);
        let (things, functions) = Default::default();
        Self {
            vendor,
            version,
            init_error,
            gpus,
            things,
            functions,
            contexts: Vec::new(),
            peers: Vec::new(),
            signals: Vec::new(),
            random: number_in("STAND_IN_SEED").map(|seed| fastrand::Rng::with_seed(seed as u64)),
            ticks: 0,
        }
    }

    pub fn gpu(&self, ordinal: i32) -> Outcome<&Value> {
        self.gpus.get(ordinal as usize).ok_or(101)
    }

    pub fn current(&self) -> Outcome<usize> {
        let current = CURRENT.with(|current| current[self.vendor as usize].get());
        require(current.is_some(), "no device was made current").map(|()| current.unwrap())
    }

    pub fn tick(&mut self) -> usize {
        self.ticks += 1;
        self.ticks
    }

    pub fn add(&mut self, thing: Thing) -> Outcome<usize> {
        let handle = match &thing {
            Thing::Memory(words, _) | Thing::Pinned(words, _) => words.as_ptr() as usize,
            Thing::Mapped(mapped) => mapped.range.start,
            _ => self.tick(),
        };
        self.things.insert(handle, (self.current()?, thing));
        Ok(handle)
    }

    pub fn get(&mut self, handle: usize) -> Outcome<&mut Thing> {
        let current = self.current()?;
        require(
            self.things
                .get(&handle)
                .is_some_and(|(device, _)| *device == current),
            "a handle is dead or of another device",
        )?;
        Ok(&mut self.things.get_mut(&handle).unwrap().1)
    }

    pub fn remove(&mut self, handle: usize) -> Outcome<Thing> {
        require(self.things.contains_key(&handle), "a handle is freed twice")?;
        Ok(self.things.remove(&handle).unwrap().1)
    }

    /// Whether a range lies in one allocation: on `device`, or pinned for `None`.
    pub fn is_inside(&self, device: Option<usize>, address: usize, len: usize) -> bool {
        let before = self.things.range(..=address).next_back();
        before.is_some_and(|(start, (owner, thing))| match thing {
            Thing::Memory(_, size) => device == Some(*owner) && address + len <= start + size,
            Thing::Pinned(_, size) => device.is_none() && address + len <= start + size,
            Thing::Mapped(mapped) => device == Some(*owner) && address + len <= mapped.range.end,
            _ => false,
        })
    }

    /// Whether a kernel on `device` may use a range.
    pub fn is_in_reach(&self, device: usize, address: usize, len: usize) -> bool {
        let of_peer = |&(from, to): &_| from == device && self.is_inside(Some(to), address, len);
        self.is_inside(Some(device), address, len) || self.peers.iter().any(of_peer)
    }

    pub fn range(&self, device: Option<usize>, address: usize, len: usize) -> Outcome<*mut u8> {
        let rule = "a range is not inside one allocation of the right kind";
        require(self.is_inside(device, address, len), rule)?;
        Ok(address as *mut u8)
    }

    /// How many bytes are free, and how many there are.
    pub fn memory(&self, device: usize) -> (usize, usize) {
        let total = self.gpus[device]["memory"].as_u64();
        let total = total.map_or(MEMORY_BYTES, |bytes| bytes as usize);
        let taken = self.things.values().map(|thing| match thing {
            (owner, Thing::Memory(_, bytes)) if *owner == device => *bytes,
            _ => 0,
        });
        (total.saturating_sub(taken.sum()), total)
    }

    /// Gives the address.
    pub fn add_variable(&mut self, contents: &[u8]) -> Outcome<usize> {
        let room = vec![0; contents.len().div_ceil(16)];
        let address = self.add(Thing::Memory(room, contents.len()))?;
        unsafe { (address as *mut u8).copy_from(contents.as_ptr(), contents.len()) };
        Ok(address)
    }

    pub fn variable(&mut self, module: usize, name: &str) -> Outcome<&mut [u8]> {
        let Some((_, Thing::Module(code, _, addresses))) = self.things.get(&module) else {
            panic!("the module is gone")
        };
        let address = *addresses.get(name).ok_or(NOT_FOUND)?;
        let len = code.variables[name].len();
        Ok(unsafe { std::slice::from_raw_parts_mut(address as *mut u8, len) })
    }
}
