//! What happens around every driver call, and when the process ends.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use crate::codes::{Outcome, SUCCESS};
use crate::log::{log, violation};
use crate::machine::Machine;
use crate::setup::{self, Fault, Vendor};

/// A call that only cleans up has one of these in its name.
const CLEANING_WORDS: [&str; 4] = ["Free", "Destroy", "Unload", "Release"];

thread_local! {
    pub static LAST_HIP_ERROR: Cell<i32> = const { Cell::new(SUCCESS) };
}

static MACHINES: LazyLock<[Mutex<Machine>; 2]> =
    LazyLock::new(|| Vendor::ALL.map(|vendor| Mutex::new(Machine::new(vendor))));

/// Runs one driver call, and gives its code.
pub fn call(vendor: Vendor, name: &str, body: impl FnOnce(&mut Machine) -> Outcome) -> i32 {
    // Other threads get their turn between a caller's steps, where races would show.
    if setup::seed().is_some() {
        std::thread::yield_now();
    }
    let mut machine = MACHINES[vendor as usize].lock().unwrap();
    log(&format!("call {name}"));
    check_last_error();
    let outcome = match made_up_failure() {
        None => machine.run_ahead().and_then(|()| body(&mut machine)),
        Some(code) => {
            log("fault");
            // What only cleans up still happens, as on a lost device.
            if CLEANING_WORDS.iter().any(|word| name.contains(word)) {
                let _ = body(&mut machine);
            }
            Err(code)
        }
    };
    let code = outcome.err().unwrap_or(SUCCESS);
    if vendor == Vendor::Hip && code != SUCCESS {
        LAST_HIP_ERROR.set(code);
    }
    code
}

fn check_last_error() {
    if LAST_HIP_ERROR.take() != SUCCESS {
        violation("HIP's last error was left for another library");
    }
}

/// Counts the call, and gives the code that it is to fail with.
fn made_up_failure() -> Option<i32> {
    static CALLS: AtomicUsize = AtomicUsize::new(1);
    let number = CALLS.fetch_add(1, Relaxed);
    let fault = Fault::asked_for()?;
    fault.hits(number).then_some(fault.code)
}

// SAFETY: this section holds functions without arguments, which the loader calls at exit.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = check_what_is_left;

#[cfg(target_os = "linux")]
extern "C" fn check_what_is_left() {
    use crate::current;

    check_last_error();
    for machine in MACHINES.iter() {
        let machine = machine.lock().unwrap();
        let handles = machine.things.len();
        let contexts = machine.contexts.len();
        if handles + contexts != 0 {
            log(&format!("leak {handles} handles and {contexts} contexts"));
        }
        let is_kept = current::get(machine.vendor) == current::at_first(machine.vendor);
        let _ = current::require_kept(is_kept);
    }
}
