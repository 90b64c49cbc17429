//! The back end writes a relocatable object, and a driver loads only a shared one.
//!
//! Both are [ELF](https://llvm.org/docs/AMDGPUUsage.html#elf-code-object).

use std::path::Path;
use std::process::{Command, Stdio};

use crate::fault::{Error, Fault};
use crate::tools::Tools;

pub fn code_object(file: &Path, tools: &Tools) -> Result<Vec<u8>, Error> {
    let mut linker = Command::new(tools.linker()?);
    linker.args(["-flavor", "gnu", "-shared", "--discard-all", "--threads=1"]);
    linker.args(["-o", "-"]).arg(file).stdin(Stdio::null());
    let output = linker.output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr).into();
    Err(Error::refused(Fault::Llvm(complaint)))
}
