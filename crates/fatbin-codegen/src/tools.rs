//! Finds the LLVM and the linker that come with a Rust toolchain.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::fault::Error;

/// Where a toolchain keeps what the stage runs.
#[derive(Clone, Debug)]
pub struct Tools {
    llvm: PathBuf,
    linker: Option<PathBuf>,
}

impl Tools {
    /// Those of the toolchain in `sysroot`, whose compiler runs on the triple `host`.
    ///
    /// # Errors
    /// If its rustc has LLVM built in, and so has no library to share.
    pub fn find(sysroot: &Path, host: &str) -> Result<Self, Error> {
        let rustc = sysroot.join("bin/rustc");
        let Some(llvm) = llvm_of(&rustc) else {
            let cause = format!("{} loads no libLLVM", rustc.display());
            return Err(unusable_llvm(&cause));
        };
        let mut linkers = vec![sysroot.join("lib/rustlib").join(host).join("bin/rust-lld")];
        let path = std::env::var_os("PATH").unwrap_or_default();
        for folder in std::env::split_paths(&path) {
            linkers.push(folder.join("rust-lld"));
            linkers.push(folder.join("ld.lld"));
        }
        let linker = linkers.into_iter().find(|file| file.is_file());
        Ok(Self { llvm, linker })
    }

    /// The shared library.
    pub fn llvm(&self) -> &Path {
        &self.llvm
    }

    /// LLVM's linker.
    ///
    /// # Errors
    /// If there is none. Only AMD targets need it.
    pub fn linker(&self) -> Result<&Path, Error> {
        self.linker.as_deref().ok_or_else(|| {
            let remedy = "install the package `lld`, or Rust from rustup";
            Error::Toolchain(format!(
                "rust-lld is missing, and AMD targets need it: {remedy}"
            ))
        })
    }
}

pub fn unusable_llvm(cause: &str) -> Error {
    Error::Toolchain(format!(
        "this Rust offers no LLVM that fatbin can use ({cause}): use a toolchain from rustup for \
         x86-64 or Arm Linux with glibc, or one from a distribution that links its libLLVM"
    ))
}

/// Asks the system's loader, as `ldd` does. rustup keeps the library in the toolchain, and a
/// distribution wherever it likes.
fn llvm_of(rustc: &Path) -> Option<PathBuf> {
    let mut trace = Command::new(rustc);
    trace
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .stdin(Stdio::null());
    let output = trace.output().ok()?;
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .find_map(llvm_in_line)
}

/// From `libLLVM.so.22.1 => /usr/lib/libLLVM.so.22.1 (0x00007f367a600000)`.
fn llvm_in_line(line: &str) -> Option<PathBuf> {
    let (name, rest) = line.trim_start().split_once(" => ")?;
    let (path, _address) = rest.rsplit_once(" (")?;
    name.starts_with("libLLVM").then(|| path.into())
}
