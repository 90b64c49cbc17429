//! Reports a panic of a kernel's CPU build as its GPU code would: by a code from the object's own list.
//!
//! The CPU build has already formatted the message, so that is added to the listed ones.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;

use fatbin_format::PanicRecord;
use serde_json::{Value, json};

use crate::codes::Outcome;
use crate::judge::Code;
use crate::log::{require, violation};
use crate::machine::Machine;
use crate::memory::Place;

const LISTS: &str = "fatbin_panic_sites";
const ROOM_FOR_MESSAGES: usize = 64 << 10;

pub struct Site {
    file: PathBuf,
    line: u32,
    column: u32,
    message: String,
}

/// The kernels, the files, each place as the number of a file, a line and a column, and the messages.
type Lists = (Vec<String>, Vec<String>, Vec<(usize, u32, u32)>, Vec<Value>);

/// Where `run` panicked, if it did.
pub fn site_of(run: impl FnOnce()) -> Option<Site> {
    thread_local!(static SITE: RefCell<Option<Site>> = RefCell::default());
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|info| {
            SITE.set(info.location().map(|at| Site {
                file: at.file().into(),
                line: at.line(),
                column: at.column(),
                message: info.payload_as_str().unwrap_or_default().into(),
            }));
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(run)).err()?;
    SITE.take()
}

pub fn make_room(code: &mut Code) {
    if let Some(lists) = code.variables.get_mut(LISTS) {
        lists.extend([0; ROOM_FOR_MESSAGES]);
    }
}

/// The device's half of a [`PanicRecord`]. It holds a flag that the first panic sets, and the address of the report.
pub struct Gate {
    is_closed: *mut u32,
    report: usize,
}

impl Gate {
    /// The result is good until the machine next frees memory.
    pub fn at(machine: &Machine, place: Place, address: usize) -> Outcome<Self> {
        let start = machine.range(place, address, PanicRecord::GATE_BYTES)?;
        let link = start.wrapping_add(PanicRecord::LINK_OFFSET).cast::<usize>();
        // SAFETY: the gate lies in an allocation, and the link is one of its words.
        let report = unsafe { link.read() };
        let has_report = machine.is_inside(Place::Pinned, report, 1);
        require(has_report, "a gate was not opened before its launch")?;
        Ok(Self {
            is_closed: start.cast(),
            report,
        })
    }
}

/// Records the panic, unless an earlier one has closed the gate.
pub fn report(
    machine: &mut Machine,
    module: usize,
    gate: Gate,
    kernel: &str,
    site: &Site,
) -> Outcome {
    let mut lists: Lists = rmp_serde::from_slice(machine.variable(module, LISTS)?).unwrap();
    let (.., messages) = &mut lists;
    messages.push(json!([{ "Text": site.message }]));
    let Some(code) = code_of(site, kernel, &lists) else {
        return Err(violation("the GPU code lacks the place of a panic"));
    };
    // SAFETY: the gate lies in an allocation, and only the kernel has run since that was checked.
    let was_closed = unsafe { gate.is_closed.replace(1) } != 0;
    if was_closed {
        return Ok(());
    }
    let report = machine.range(Place::Pinned, gate.report, PanicRecord::REPORT_BYTES)?;
    // SAFETY: the report lies in an allocation, and begins with the code.
    unsafe { report.cast::<u32>().write_volatile(code) };
    let bytes = rmp_serde::to_vec(&lists).unwrap();
    machine.variable(module, LISTS)?[..bytes.len()].copy_from_slice(&bytes);
    Ok(())
}

/// With the last message. `None` if the GPU code cannot panic there.
fn code_of(site: &Site, kernel: &str, (kernels, files, places, messages): &Lists) -> Option<u32> {
    let place = places.iter().position(|&(file, line, column)| {
        // The two builds spell the folders differently.
        let is_same_file = Path::new(&files[file]).file_name() == site.file.file_name();
        is_same_file && (line, column) == (site.line, site.column)
    })?;
    let position = kernels.iter().position(|name| name == kernel)?;
    // Messages count from 1, and so do codes.
    let message_and_place = messages.len() * places.len() + place;
    let code = 1 + message_and_place * kernels.len() + position;
    u32::try_from(code).ok()
}
