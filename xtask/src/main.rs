//! `cargo xtask`: the verbs of `cargo fatbin` on this workspace, and the project's own chores.

mod bench;
mod ci;
mod fuzz;
mod hardware;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use xshell::Shell;

#[derive(Parser)]
#[command(
    bin_name = "cargo xtask",
    about = "Builds, checks and measures this workspace"
)]
enum Task {
    #[command(flatten)]
    Fatbin(cargo_fatbin::Command),
    /// The verbs of `cargo fatbin` for working on kernels
    #[command(subcommand)]
    Dev(cargo_fatbin::DevCommand),
    /// Check formatting and lints, for the GPU targets too, and run the tests
    Ci,
    /// Measure against peers
    #[command(subcommand)]
    Bench(bench::Bench),
    /// Test on this machine's GPUs, and print a report to paste
    Hardware,
    /// Fuzz the parsers, each on a core of its own
    Fuzz {
        #[arg(value_parser = fuzz::TARGETS, default_values = fuzz::TARGETS)]
        targets: Vec<String>,
        /// For each
        #[arg(long, default_value_t = 600)]
        seconds: u32,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Fatbin(command) => return command.run(),
        Task::Dev(command) => return command.run(),
        Task::Ci => in_workspace(ci::run),
        Task::Bench(bench) => in_workspace(|shell| bench.run(shell)),
        Task::Hardware => in_workspace(hardware::run),
        Task::Fuzz { targets, seconds } => {
            in_workspace(|shell| fuzz::run(shell, &targets, seconds))
        }
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn in_workspace(task: impl FnOnce(&Shell) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let own_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = own_folder.parent().expect("xtask is in the workspace");
    shell.change_dir(root);
    task(&shell)
}

/// This program again, so that a verb is timed or captured as users run it.
fn xtask(shell: &Shell) -> anyhow::Result<xshell::Cmd<'_>> {
    let mut command = shell.cmd(std::env::current_exe()?);
    command.set_quiet(true);
    Ok(command)
}
