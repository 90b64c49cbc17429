//! The time and the memory that a command takes.

use std::ffi::OsStr;
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;
use xshell::{Cmd, Shell, cmd};

pub fn seconds(command: Cmd) -> Result<f64> {
    let start = Instant::now();
    let output = command.ignore_status().output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{errors}");
    Ok(start.elapsed().as_secs_f64())
}

pub struct Usage {
    pub seconds: f64,
    /// Of the largest process.
    pub peak_bytes: f64,
}

/// Runs `program` under GNU time.
pub fn usage(shell: &Shell, program: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Usage> {
    let log = NamedTempFile::new()?;
    let path = log.path();
    let seconds = seconds(cmd!(shell, "time -f %M -o {path} {program} {arguments...}"))?;
    let peak_kib: f64 = shell.read_file(path)?.trim().parse()?;
    Ok(Usage {
        seconds,
        peak_bytes: peak_kib * 1024.0,
    })
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
