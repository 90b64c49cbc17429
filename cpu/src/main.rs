//! `cells`: counts the `@` of a grid that have fewer than four `@` among their eight neighbours.

#![forbid(unsafe_code)]

mod input;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cells::generate;
use cells::grid::{Grid, Shape};
use cells::method::{Cells, Method, Strips};
use clap::error::ErrorKind;
use clap::{ArgGroup, CommandFactory, Parser, ValueEnum};
use fatbin::{Device, DeviceSpec, Kernels, Report};
use input::Input;

/// Counts the @ cells of a grid that have fewer than four @ among their eight neighbours
#[derive(Parser)]
#[command(version, group = ArgGroup::new("job").required(true))]
struct Cli {
    /// A rectangle of @ and . (- is stdin)
    #[arg(group = "job")]
    file: Option<PathBuf>,
    /// Remove the counted cells, round after round, and print how many went
    #[arg(long)]
    until_stable: bool,
    /// hip:1, hip:*, cuda:0, cuda:*, opencl:0, opencl:*, gpu, cpu, check:8, check:16, check:32, check:64 or local-rank [env: FATBIN_DEVICE] [default: the best GPU, or the CPU]
    #[arg(long, value_name = "SPEC")]
    device: Option<DeviceSpec>,
    /// Fail rather than use the CPU
    #[arg(long)]
    require_gpu: bool,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    kernel: Kernel,
    /// Use this code object or bundle in place of the embedded ones
    #[arg(long, value_name = "FILE")]
    code_object: Option<PathBuf>,
    /// List the embedded targets
    #[arg(long, group = "job")]
    list_targets: bool,
    /// Report what was found, what each device gets and why
    #[arg(long, group = "job")]
    list_devices: bool,
    /// Print a listing as JSON
    #[arg(long, conflicts_with_all = ["file", "generate"])]
    json: bool,
    /// Write a random grid to stdout
    #[arg(long, group = "job", value_name = "WxH", value_parser = generate::parse_shape)]
    generate: Option<Shape>,
    /// The same seed gives the same grid [default: 0]
    #[arg(long, value_name = "N", conflicts_with_all = ["file", "list_targets", "list_devices"])]
    seed: Option<u64>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Kernel {
    /// A thread per cell
    Cell,
    /// A thread per strip of 128 by 128 cells
    #[default]
    Strip,
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn run(cli: Cli) -> Result<()> {
    if let Some(size) = cli.generate {
        let seed = cli.seed.unwrap_or(0);
        return generate::write(size, seed, io::stdout().lock()).context("cannot write the grid");
    }
    let kernels = match &cli.code_object {
        Some(file) => input::read_code(file)?,
        None => fatbin::embedded!(),
    };
    let result = if let Some(file) = &cli.file {
        solve(&cli, &kernels, file)?.to_string()
    } else if cli.list_devices {
        let report = Report::new(&kernels)?;
        if cli.json {
            serde_json::to_string_pretty(&report)?
        } else {
            report.to_string()
        }
    } else {
        let targets = kernels.targets()?;
        if cli.json {
            serde_json::to_string_pretty(&serde_json::json!({ "targets": targets }))?
        } else if targets.is_empty() {
            say("this program carries no GPU code: `cargo xtask dist` builds one that does");
            return Ok(());
        } else {
            let names: Vec<_> = targets.iter().map(ToString::to_string).collect();
            names.join("\n")
        }
    };
    writeln!(io::stdout(), "{result}").context("cannot write the result")
}

fn solve(cli: &Cli, kernels: &Kernels, file: &Path) -> Result<u64> {
    let spec = device_spec(cli);
    let input = Input::open(file)?;
    let device = Device::open_with(kernels, spec)?;
    say(format_args!("running on {device}"));
    match cli.kernel {
        Kernel::Cell => solve_with::<Cells>(&device, input, cli.until_stable),
        Kernel::Strip => solve_with::<Strips>(&device, input, cli.until_stable),
    }
}

fn solve_with<M: Method>(device: &Device, input: Input, until_stable: bool) -> Result<u64> {
    let name = input.name.clone();
    let size = input.size;
    let grid = Grid::<M>::read(device, input, size).context(name)?;
    let count = if until_stable {
        grid.remove_until_stable()
    } else {
        grid.count()
    };
    Ok(count?)
}

fn device_spec(cli: &Cli) -> DeviceSpec {
    let spec = match cli.device {
        Some(spec) => spec,
        None => DeviceSpec::from_env().unwrap_or_else(|error| exit_for_wrong_usage(&error)),
    };
    match spec {
        DeviceSpec::Auto if cli.require_gpu => DeviceSpec::Gpu,
        DeviceSpec::Cpu | DeviceSpec::Check(_) if cli.require_gpu => {
            let message = format!("--require-gpu rules out the device `{spec}`: drop one of them");
            exit_for_wrong_usage(&message)
        }
        _ => spec,
    }
}

fn exit_for_wrong_usage(message: &dyn Display) -> ! {
    let error = Cli::command().error(ErrorKind::InvalidValue, message);
    error.exit()
}

/// Unlike `eprintln!`, it does not panic when stderr is closed.
fn say(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}
