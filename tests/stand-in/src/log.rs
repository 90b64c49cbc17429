//! The log that a test reads, and the broken rules in it.

use std::fs::File;
use std::io::Write;

use crate::codes::{INVALID_VALUE, Outcome};
use crate::setup;

pub fn log(line: &str) {
    let Some(path) = setup::log_file() else {
        return;
    };
    let opened = File::options().create(true).append(true).open(path);
    // In one write, since several processes may share the file.
    let whole_line = format!("{line}\n");
    opened.unwrap().write_all(whole_line.as_bytes()).unwrap();
}

/// Logs something that a real driver might let pass, and that is wrong all the same. It gives the call's error code.
pub fn violation(what: &str) -> i32 {
    log(&format!("violation {what}"));
    INVALID_VALUE
}

/// Fails with a [`violation`] unless a rule `holds`.
pub fn require(holds: bool, otherwise: &str) -> Outcome {
    if holds {
        return Ok(());
    }
    Err(violation(otherwise))
}
