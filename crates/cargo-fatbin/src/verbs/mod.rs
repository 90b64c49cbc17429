//! The command line, a module per verb.

mod build;
pub mod dist;
mod doctor;
mod inspect;
mod new;
mod run;
mod targets;

use std::process::ExitCode;

/// One verb of `cargo fatbin` with its arguments. It is a `clap::Subcommand`, for an xtask to flatten in.
#[derive(Debug, clap::Subcommand)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub enum Command {
    /// Write the executable, its bundle, manifest.json and SHA256SUMS to dist/
    Dist(dist::Arguments),
    /// Write the code objects alone, a file each
    Build(build::Arguments),
    /// Build for this machine's GPUs alone, and run the host
    Run(run::Arguments),
    /// List the targets and the GPUs that they cover
    Targets(targets::Arguments),
    /// Show what an executable, a bundle or a code object holds
    Inspect(inspect::Arguments),
    /// Check whether this machine can build, and what it could run
    Doctor(doctor::Arguments),
    /// Create a working project
    New(new::Arguments),
}

impl Command {
    /// Runs it, prints any error to stderr, and gives the process's exit code.
    pub fn run(self) -> ExitCode {
        let outcome = match self {
            Self::Dist(arguments) => dist::run(arguments),
            Self::Build(arguments) => build::run(arguments),
            Self::Run(arguments) => run::run(arguments),
            Self::Targets(arguments) => targets::run(arguments),
            Self::Inspect(arguments) => inspect::run(arguments),
            Self::Doctor(arguments) => doctor::run(arguments),
            Self::New(arguments) => new::run(arguments),
        };
        outcome.unwrap_or_else(|error| {
            crate::output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        })
    }
}

fn exit_code(is_success: bool) -> ExitCode {
    if is_success {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
