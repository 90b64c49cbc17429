//! One vendor's devices, and everything that has been made on them.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use serde_json::Value;

use crate::judge::Code;

#[derive(Clone, Copy, PartialEq)]
pub enum Vendor {
    Hip,
    Cuda,
}

pub type Outcome<T = ()> = Result<T, i32>;
pub type Work = Box<dyn FnOnce(&mut Machine) -> Outcome + Send>;

pub const INVALID_VALUE: i32 = 1;
pub const NOT_FOUND: i32 = 500;

pub enum Thing {
    Memory(Vec<u128>, usize),
    Pinned(Vec<u128>, usize),
    /// The image's address and first word, to see that it stays alive, and the address of each variable.
    Module(Code, (usize, u64), BTreeMap<String, usize>),
    Stream(VecDeque<Work>),
    /// The stream that it was last recorded on, and the tick at which that got there.
    Event(usize, Option<usize>),
}

pub struct Machine {
    pub vendor: Vendor,
    pub version: u64,
    pub init_error: i32,
    pub gpus: Vec<Value>,
    /// With its device, by handle or address.
    pub things: BTreeMap<usize, (usize, Thing)>,
    /// The module and the name behind each function handle.
    pub functions: Vec<(usize, String)>,
    pub contexts: isize,
    ticks: usize,
}

thread_local! {
    pub static CURRENT: [Cell<Option<usize>>; 2] = const { [Cell::new(None), Cell::new(None)] };
}

static MACHINES: LazyLock<[Mutex<Machine>; 2]> =
    LazyLock::new(|| [Vendor::Hip, Vendor::Cuda].map(|vendor| Mutex::new(Machine::new(vendor))));

pub fn log(line: String) {
    if let Some(path) = std::env::var_os("STAND_IN_LOG") {
        let mut file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap();
        file.write_all((line + "\n").as_bytes()).unwrap();
    }
}

/// Something that a real driver might let pass, and that is wrong all the same.
pub fn require(holds: bool, rule: &str) -> Outcome {
    if holds {
        return Ok(());
    }
    log(format!("violation {rule}"));
    Err(INVALID_VALUE)
}

/// Runs one driver call. A release or a wait that is made to fail still happens, as on a lost device.
pub fn call(vendor: Vendor, name: &str, body: impl FnOnce(&mut Machine) -> Outcome) -> i32 {
    static CALLS: AtomicUsize = AtomicUsize::new(1);
    let mut machine = MACHINES[vendor as usize].lock().unwrap();
    let number = CALLS.fetch_add(1, Relaxed);
    log(format!("call {name}"));
    let fault = std::env::var("STAND_IN_FAIL").ok().and_then(|fault| {
        let parts: Vec<_> = fault.split(',').collect();
        let first: usize = parts[0].parse().unwrap();
        (number == first || (number > first && parts.len() == 3)).then(|| parts[1].parse().unwrap())
    });
    let Some(code) = fault else {
        return body(&mut machine).err().unwrap_or(0);
    };
    log("fault".into());
    if ["Free", "Destroy", "Unload", "Release"]
        .iter()
        .any(|word| name.contains(word))
    {
        let _ = body(&mut machine);
    }
    code
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn report_leaks() {
        for machine in MACHINES.iter().map(|machine| machine.lock().unwrap()) {
            if !machine.things.is_empty() || machine.contexts != 0 {
                log(format!(
                    "leak {} handles and {} contexts",
                    machine.things.len(),
                    machine.contexts
                ));
            }
        }
    }
    report_leaks
};

impl Machine {
    fn new(vendor: Vendor) -> Self {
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
            contexts: 0,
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

    /// Checks that a range lies in one allocation: on `device`, or pinned for `None`.
    pub fn range(&self, device: Option<usize>, address: usize, len: usize) -> Outcome<*mut u8> {
        let is_inside =
            self.things
                .range(..=address)
                .next_back()
                .is_some_and(|(start, (owner, thing))| match thing {
                    Thing::Memory(_, size) => {
                        device == Some(*owner) && address + len <= start + size
                    }
                    Thing::Pinned(_, size) => device.is_none() && address + len <= start + size,
                    _ => false,
                });
        require(
            is_inside,
            "a range is not inside one allocation of the right kind",
        )
        .map(|()| address as *mut u8)
    }

    pub fn enqueue(
        &mut self,
        stream: usize,
        work: impl FnOnce(&mut Machine, usize) -> Outcome + Send + 'static,
    ) -> Outcome {
        let device = self.current()?;
        let Thing::Stream(queue) = self.get(stream)? else {
            return require(false, "not a stream");
        };
        queue.push_back(Box::new(move |machine| work(machine, device)));
        Ok(())
    }

    /// Does the stream's work until `is_done`.
    pub fn advance(&mut self, stream: usize, is_done: impl Fn(&Self) -> bool) -> Outcome {
        while !is_done(self) {
            let Some((_, Thing::Stream(queue))) = self.things.get_mut(&stream) else {
                break;
            };
            let Some(work) = queue.pop_front() else { break };
            work(self)?;
        }
        Ok(())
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
