//! `cargo fatbin`.

use std::process::ExitCode;

use clap::Parser;

/// Builds Rust kernels for every GPU and embeds them in one executable
#[derive(Parser)]
#[command(name = "cargo-fatbin", bin_name = "cargo fatbin", version)]
struct Cli {
    #[command(subcommand)]
    command: cargo_fatbin::Command,
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let arguments = std::env::args_os()
        .enumerate()
        .filter(|(position, argument)| *position != 1 || argument != "fatbin");
    Cli::parse_from(arguments.map(|(_, argument)| argument))
        .command
        .run()
}
