//! The [`PanicRecord`]s of one GPU. They are allocated many at a time, and used again and again.
//!
//! A record is a *gate* on the device, which is open until a thread panics, and a *report* in pinned memory, which that
//! thread writes and the host reads.

use std::collections::BTreeMap;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::{Arc, Mutex};

use fatbin_format::{PanicRecord, PanicSite, PanicSites};

use crate::backend::{Address, Queue, Record, Route, Watch};
use crate::{Error, Result, lock};

const PLACES_AT_A_TIME: usize = 128;
/// The image of an open gate, to copy to the device, and then the report.
const PINNED_BYTES: usize = PanicRecord::GATE_BYTES + PanicRecord::REPORT_BYTES;

/// Loaded code, as its panics need it. It keeps its GPU open.
pub trait PanicReader: Send + Sync {
    /// Those of its GPU.
    fn records(&self) -> &Records;

    /// Allocates so many bytes on the device, and so many pinned zeros.
    fn new_room(&self, gate_bytes: usize, pinned_bytes: usize) -> Result<Room>;

    /// Gives the driver's error instead if the lists of the code cannot be read.
    fn describe_panic(&self, code: u32, values: &[u8]) -> Error;
}

/// The memory of some records.
pub struct Room {
    pub gates: Address,
    pub pinned: Address,
    /// The address that a kernel has for `pinned`.
    pub pinned_on_device: Address,
    /// Frees both when it is dropped.
    pub _owner: Box<dyn Send>,
}

/// `names` has the program's name for each kernel that has been found, by its name in the code.
pub fn panic_error(
    sites: &[u8],
    names: &BTreeMap<String, &'static str>,
    code: u32,
    values: &[u8],
) -> Error {
    let sites = PanicSites::parse(sites).unwrap_or_default();
    // Only a stray write, by unsafe code, leaves a code that is not listed.
    let site = sites.look_up(code).unwrap_or(PanicSite::UNKNOWN);
    let kernel = names.get(site.kernel).copied();
    Error::KernelPanic {
        kernel: kernel.unwrap_or(PanicSite::UNKNOWN.kernel),
        file: site.file.to_owned(),
        line: site.line,
        column: site.column,
        message: site.message(values),
    }
}

#[derive(Default)]
pub struct Records(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    /// The last to come back is the first to go, so few gates ever need opening.
    free: Vec<Place>,
    rooms: Vec<Room>,
}

/// The memory of one record.
#[derive(Clone, Copy)]
struct Place {
    gate: Address,
    pinned: Address,
    is_open: bool,
}

impl Place {
    fn report(self) -> Address {
        self.pinned + PanicRecord::GATE_BYTES
    }
}

impl Room {
    fn place(&self, index: usize) -> Place {
        Place {
            gate: self.gates + index * PanicRecord::GATE_BYTES,
            pinned: self.pinned + index * PINNED_BYTES,
            is_open: false,
        }
    }

    fn report_on_device(&self, place: Place) -> Address {
        self.pinned_on_device + (place.report() - self.pinned)
    }
}

impl Stock {
    fn grow(&mut self, module: &dyn PanicReader) -> Result<()> {
        let gate_bytes = PLACES_AT_A_TIME * PanicRecord::GATE_BYTES;
        let room = module.new_room(gate_bytes, PLACES_AT_A_TIME * PINNED_BYTES)?;
        for index in 0..PLACES_AT_A_TIME {
            let place = room.place(index);
            let link = pointer::<Address>(place.pinned + PanicRecord::LINK_OFFSET);
            // SAFETY: the link is in this place's part of the new memory, and is aligned.
            unsafe { link.write(room.report_on_device(place)) };
            self.free.push(place);
        }
        self.rooms.push(room);
        Ok(())
    }
}

impl Records {
    /// The address that a kernel has for the report behind `gate`, which is that of a record of these.
    pub fn report_behind(&self, gate: Address) -> Address {
        let in_room = |room: &Room| {
            let index = gate.checked_sub(room.gates)? / PanicRecord::GATE_BYTES;
            (index < PLACES_AT_A_TIME).then(|| room.report_on_device(room.place(index)))
        };
        let report = lock(&self.0).rooms.iter().find_map(in_room);
        report.expect("a gate of this GPU")
    }

    /// For the launches of `module` that `queue` gets from now on.
    pub fn take(module: Arc<dyn PanicReader>, queue: &dyn Queue) -> Result<Record> {
        let mut stock = lock(&module.records().0);
        if stock.free.is_empty() {
            stock.grow(&*module)?;
        }
        let place = stock.free.pop().expect("it has just grown");
        drop(stock);

        let mut taken = Taken { module, place };
        if !place.is_open {
            // SAFETY: no work uses a free place, and both ranges are this one's.
            unsafe {
                pointer::<u32>(place.report()).write(0);
                queue.copy(&Route::Up, place.gate, place.pinned..place.report())?;
            }
            taken.place.is_open = true;
        }
        Ok(Record {
            gate: place.gate,
            watch: Arc::new(taken),
        })
    }
}

/// A place that is in use. It goes back to the stock when this is dropped.
struct Taken {
    module: Arc<dyn PanicReader>,
    place: Place,
}

impl Taken {
    /// A graph's next replay may be storing it, so the read is volatile; any bytes are a value of both types used.
    fn read<T>(&self, offset: usize) -> T {
        // SAFETY: the code and the values, which alone are read, lie aligned within the report. That lives as long as
        // the module's GPU is open.
        unsafe { pointer::<T>(self.place.report() + offset).read_volatile() }
    }

    fn code(&self) -> u32 {
        self.read(0)
    }
}

impl Watch for Taken {
    fn has_panicked(&self) -> bool {
        self.code() != 0
    }

    fn error(&self) -> Error {
        type Values = [[u8; PanicRecord::VALUE_BYTES]; PanicRecord::MAX_VALUES];
        let values: Values = self.read(PanicRecord::VALUES_OFFSET);
        self.module
            .describe_panic(self.code(), values.as_flattened())
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.place.is_open &= !self.has_panicked();
        lock(&self.module.records().0).free.push(self.place);
    }
}
