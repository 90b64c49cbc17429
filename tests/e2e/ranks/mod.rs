//! Jobs of several ranks, under the real `mpirun`.

mod heap;
mod nodes;
mod programs;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::*;

static GETMEM: LazyLock<PathBuf> = LazyLock::new(|| shipped("examples/getmem", "getmem"));
static HALO: LazyLock<PathBuf> = LazyLock::new(|| shipped("examples/halo", "halo"));
static CHECKS: LazyLock<PathBuf> = LazyLock::new(|| shipped("tests/ranks", "ranks-test"));

const RANK_COUNTS: [usize; 4] = [1, 2, 3, 8];

/// `None` after saying that the test is skipped.
fn mpi() -> Option<()> {
    tool("mpirun")?;
    // Debian has the wrapper without the headers.
    let mut wrapper = command(tool("mpicc")?);
    let folders = wrapper.arg("--showme:incdirs").run().stdout;
    let header_in = |folder| Path::new(folder).join("mpi.h");
    let mut headers = folders.split_whitespace().map(header_in);
    needs("Open MPI's headers", headers.find(|path| path.exists())).map(drop)
}

/// A job that hangs is ended, and fails.
fn mpirun(machine: &Machine) -> Command {
    let mut command = machine.command("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "600"]);
    command.args(["--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]);
    command.env("TMPDIR", machine.path(""));
    command
}

fn start(machine: &Machine, ranks: usize, program: &Path) -> Command {
    let mut command = mpirun(machine);
    command.args(["-np", &ranks.to_string()]).arg(program);
    command
}

/// One rank on each of `devices`.
fn start_on(machine: &Machine, devices: &[&str], program: &Path, arguments: &[&str]) -> Command {
    let mut command = mpirun(machine);
    for (rank, device) in devices.iter().enumerate() {
        if rank > 0 {
            command.arg(":");
        }
        command.args(["-np", "1", "env", &format!("FATBIN_DEVICE={device}")]);
        command.arg(program).args(arguments);
    }
    command
}

/// Whose stand-in drivers can export memory.
fn machine() -> Machine {
    let machine = Machine::new().with_path("STAND_IN_EXPORTS", "exports");
    std::fs::create_dir(machine.path("exports")).unwrap();
    machine
}

/// Runs a job that must succeed, and leave no exported memory.
#[track_caller]
fn checked(machine: &Machine, job: &mut Command) -> Ran {
    let ran = machine.checked(job).succeeds();
    assert_eq!(files_in(&machine.path("exports")).len(), 0, "{ran:?}");
    ran
}

#[track_caller]
fn passes_every_check(machine: &Machine, job: &mut Command) -> Ran {
    // The checks stop at the first that fails, and this is the last.
    checked(machine, job).says(&["message-left: ok"])
}
