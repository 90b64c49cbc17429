//! The measurements of `docs/performance.md`.

mod amd;
mod build;
mod chart;
mod cpu;
mod scale;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use xshell::{Cmd, Shell, cmd};

use crate::xtask;

#[derive(clap::Subcommand)]
pub enum Bench {
    /// Device builds against `cargo build -Zbuild-std` and clang 22
    Build,
    /// The CPU back end against `wc -l`; needs GNU time
    Cpu,
    /// AMD instructions and cache operations against clang 22's; `suite` needs HIP's headers and ROCm's device libraries
    Amd { kernels: Vec<amd::Kernels> },
    /// Builds and start-up with ten and a hundred times the kernels; needs GNU time
    Scale,
    /// Build what bench/run needs on an NVIDIA GPU
    Gpu,
    /// Draw docs/speed.svg from the output of `bench/run suite`, which is read from stdin
    Chart,
    /// Build what bench/ranks/run needs; needs MPI
    Ranks,
    /// The suite against OpenCL C, on the best device of Intel's OpenCL
    Opencl,
}

impl Bench {
    pub fn run(self, shell: &Shell) -> Result<()> {
        match self {
            Self::Build => build::run(shell),
            Self::Cpu => cpu::run(shell),
            Self::Amd { kernels } => amd::run(shell, &kernels),
            Self::Scale => scale::run(shell),
            Self::Opencl => {
                let dist = [
                    "dist",
                    "--config",
                    "bench/targets.toml",
                    "--offload-arch=spirv64",
                ];
                xtask(shell)?.args(dist).ignore_stdout().run()?;
                Ok(cmd!(shell, "bench/dist/fatbin-bench opencl").run()?)
            }
            Self::Gpu => {
                build_each(shell, &[".", "bench"])?;
                eprintln!("now run bench/run, on a machine with an NVIDIA GPU and nvcc");
                Ok(())
            }
            Self::Chart => {
                let output = std::io::read_to_string(std::io::stdin())?;
                Ok(shell.write_file("docs/speed.svg", chart::draw(&output)?)?)
            }
            Self::Ranks => {
                let examples = ["examples/getmem", "examples/halo"];
                build_each(shell, &examples)?;
                build_each(shell, &[".", "tests/ranks", "bench/ranks"])?;
                eprintln!("now run bench/ranks/run, on a machine with a GPU and mpirun");
                Ok(())
            }
        }
    }
}

/// Runs `dist` on the project in each folder.
fn build_each(shell: &Shell, folders: &[&str]) -> Result<()> {
    for folder in folders {
        let config = format!("--config={folder}/targets.toml");
        xtask(shell)?
            .args(["dist", &config])
            .ignore_stdout()
            .run()?;
    }
    Ok(())
}

/// A copy of the sources, to edit and to build from nothing.
fn copy_of_workspace(shell: &Shell) -> Result<(TempDir, Shell)> {
    let folder = tempfile::tempdir()?;
    for file in cmd!(shell, "git ls-files --cached --others --exclude-standard")
        .read()?
        .lines()
    {
        let to: PathBuf = folder.path().join(file);
        shell.create_dir(to.parent().expect("a file has a folder"))?;
        shell.copy_file(file, to)?;
    }
    let copy = Shell::new()?;
    copy.change_dir(folder.path());
    copy.set_var("CARGO_TARGET_DIR", folder.path().join("target"));
    Ok((folder, copy))
}

/// Clang's HIP compiler on `source`.
fn hip<'a>(shell: &'a Shell, source: &str, processor: &str) -> Cmd<'a> {
    cmd!(shell, "clang-22 -x hip -O3 --cuda-device-only --no-gpu-bundle-output --offload-arch={processor} {source}").quiet()
}

/// The same, with neither headers nor libraries.
fn clang<'a>(shell: &'a Shell, source: &str, processor: &str) -> Cmd<'a> {
    hip(shell, source, processor).args(["-nogpuinc", "-nogpulib"])
}

fn seconds(command: Cmd) -> Result<f64> {
    let start = Instant::now();
    let output = command.ignore_status().output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(start.elapsed().as_secs_f64())
}

/// The time, and the peak memory in bytes of the largest process.
fn seconds_and_memory(
    shell: &Shell,
    program: impl AsRef<std::ffi::OsStr>,
    arguments: &[&str],
) -> Result<(f64, f64)> {
    let (program, log) = (program.as_ref(), tempfile::NamedTempFile::new()?);
    let path = log.path();
    let seconds = seconds(cmd!(shell, "time -f %M -o {path} {program} {arguments...}"))?;
    Ok((
        seconds,
        shell.read_file(path)?.trim().parse::<f64>()? * 1024.0,
    ))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
