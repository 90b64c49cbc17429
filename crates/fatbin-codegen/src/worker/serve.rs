//! The worker's side.

use std::ffi::CStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process};

use fatbin_format::Vendor;

use super::job::{Answer, Job};
use crate::fault::Fault;
use crate::llvm::{self, Context};
use crate::target::Kernels;
use crate::{backends, prepare};

/// Makes a process a worker, and names the library that it loads.
pub const LLVM_VARIABLE: &str = "FATBIN_WORKER_LLVM";

/// The first whose C API and intrinsics the stage is written for.
const OLDEST_LLVM: u32 = 21;

/// Those for all vendors. Each may add its own.
const LLVM_OPTIONS: [&CStr; 2] = [
    // How far a loop over a local array may grow: the limit that AMD's back end has for those.
    c"--pragma-unroll-threshold=2700",
    // How far any other may grow: AMD's limit for a loop over shared memory. NVPTX has that of a CPU.
    c"--unroll-threshold-aggressive=1000",
];

ctor::declarative::ctor! {
    /// It needs no part of `std` that `main` sets up, and returns at once in any other process.
    #[ctor(unsafe)]
    fn serve_if_worker() {
        if let Some(library) = std::env::var_os(LLVM_VARIABLE) {
            if let Err(error) = serve(Path::new(&library)) {
                eprintln!("{error}");
                process::exit(1);
            }
            process::exit(0);
        }
    }
}

fn serve(library: &Path) -> io::Result<()> {
    let version = llvm::load(library).map_err(io::Error::other)?;
    if version < OLDEST_LLVM {
        let cause = format!("it is LLVM {version}, and fatbin needs {OLDEST_LLVM} or later");
        return Err(io::Error::other(cause));
    }
    let mut options = LLVM_OPTIONS.to_vec();
    for vendor in Vendor::ALL {
        options.extend(backends::of(vendor).llvm_options());
    }
    llvm::set_options(&options);

    let ready: Answer = Ok(Kernels::new());
    send(Ok(ready))?;
    for line in io::stdin().lines() {
        let job = serde_json::from_str(&line?)?;
        send(run(job))?;
    }
    Ok(())
}

/// A file that cannot be read or written is no fault of a kernel.
fn send(answer: io::Result<Answer>) -> io::Result<()> {
    let answer = answer.map_err(|error| error.to_string());
    writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)
}

fn run(job: Job) -> io::Result<Answer> {
    // A context of its own keeps a job from depending on those before it.
    let context = Context::new();
    match job {
        Job::List { target, crates } => {
            let dialect = backends::of(target.id().vendor()).dialect();
            let linked = prepare::link::run(&context, &read_all(&crates)?, dialect);
            Ok(linked.map(|(_, kernels)| kernels))
        }
        Job::Prepare {
            target,
            crates,
            only,
            output,
        } => {
            let backend = backends::of(target.id().vendor());
            let crates = read_all(&crates)?;
            write_output(&output, || {
                let (mut module, all) = prepare::link::run(&context, &crates, backend.dialect())?;
                let kernels = only.unwrap_or(all);
                prepare::run(&mut module, &kernels, backend)?;
                Ok((module.to_bitcode()?, kernels))
            })
        }
        Job::Emit {
            target,
            module,
            kernels,
            as_text,
            output,
        } => {
            let backend = backends::of(target.id().vendor());
            let bitcode = fs::read(module)?;
            write_output(&output, || {
                let module = context.parse(&bitcode)?;
                let code = backend.emit(module, &kernels, &target, as_text)?;
                Ok((code, kernels))
            })
        }
    }
}

fn read_all(files: &[PathBuf]) -> io::Result<Vec<Vec<u8>>> {
    files.iter().map(fs::read).collect()
}

fn write_output(
    file: &Path,
    make: impl FnOnce() -> Result<(Vec<u8>, Kernels), Fault>,
) -> io::Result<Answer> {
    match make() {
        Ok((bytes, kernels)) => fs::write(file, bytes).map(|()| Ok(kernels)),
        Err(fault) => Ok(Err(fault)),
    }
}
