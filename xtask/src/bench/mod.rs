//! The measurements of `docs/performance.md`.

mod amd;
mod build;
mod chart;
mod clang;
mod cpu;
mod scale;
mod timing;
mod workspace;

use anyhow::Result;
use xshell::{Shell, cmd};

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
