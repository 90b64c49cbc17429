//! The command line, a module per verb.

mod asm;
mod build;
mod check;
pub mod dist;
mod doctor;
mod inspect;
mod new;
mod run;
mod targets;
mod test;

use std::process::ExitCode;

/// One verb of `cargo fatbin` with its arguments. It is a `clap::Subcommand`, for an xtask to flatten in.
///
/// Parsing is the only way to make one. For a build that code sets up, use [`Builder`](crate::Builder).
///
/// # Examples
///
/// ```no_run
/// use std::process::ExitCode;
///
/// use clap::Parser;
///
/// #[derive(Parser)]
/// enum Task {
///     #[command(flatten)]
///     Fatbin(cargo_fatbin::Command),
///     /// Greet the user
///     Hello,
/// }
///
/// fn main() -> ExitCode {
///     match Task::parse() {
///         Task::Fatbin(command) => command.run(),
///         Task::Hello => {
///             println!("hello");
///             ExitCode::SUCCESS
///         }
///     }
/// }
/// ```
#[derive(Debug, clap::Subcommand)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub enum Command {
    /// Write the programs and libraries, the bundle, manifest.json and SHA256SUMS to dist/
    Dist(Box<dist::Arguments>),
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
    ///
    /// `run` ends by becoming the host's program, and then does not return.
    pub fn run(self) -> ExitCode {
        let outcome = match self {
            Self::Dist(arguments) => dist::run(*arguments),
            Self::Build(arguments) => build::run(arguments),
            Self::Run(arguments) => run::run(arguments),
            Self::Targets(arguments) => targets::run(arguments),
            Self::Inspect(arguments) => inspect::run(arguments),
            Self::Doctor(arguments) => doctor::run(arguments),
            Self::New(arguments) => new::run(arguments),
        };
        report(outcome)
    }
}

/// The verbs of `cargo fatbin` for working on kernels. It is a `clap::Subcommand` too.
///
/// They are no part of [`Command`], since an xtask that flattens that in may have a `test` or a `bench` of its own.
///
/// # Examples
///
/// An xtask that offers them as `cargo xtask dev test` and so on:
///
/// ```no_run
/// use std::process::ExitCode;
///
/// use clap::Parser;
///
/// #[derive(Parser)]
/// enum Task {
///     /// Work on kernels
///     #[command(subcommand)]
///     Dev(cargo_fatbin::DevCommand),
/// }
///
/// fn main() -> ExitCode {
///     match Task::parse() {
///         Task::Dev(command) => command.run(),
///     }
/// }
/// ```
#[derive(Debug, clap::Subcommand)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub enum DevCommand {
    /// Run the tests of the host and the kernel crate, with code for this machine's GPUs
    Test(test::Arguments),
    /// Run their benchmarks likewise
    Bench(test::Arguments),
    /// Show the errors of the GPU build, and make no code
    Check(check::Arguments),
    /// Show the assembly of a kernel for one target
    Asm(asm::Arguments),
}

impl DevCommand {
    /// As [`Command::run`]. `test` and `bench` end by becoming cargo, and then do not return.
    pub fn run(self) -> ExitCode {
        let outcome = match self {
            Self::Test(arguments) => test::run("test", arguments),
            Self::Bench(arguments) => test::run("bench", arguments),
            Self::Check(arguments) => check::run(arguments),
            Self::Asm(arguments) => asm::run(arguments),
        };
        report(outcome)
    }
}

fn report(outcome: anyhow::Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        crate::output::note(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

fn exit_code(is_success: bool) -> ExitCode {
    if is_success {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
