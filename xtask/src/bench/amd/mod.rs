//! Our AMD machine code against clang's, for kernels of the same method.

mod disassembly;
mod instruction;
mod loops;
mod matmul;
mod strips;

use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;
use xshell::Shell;

pub fn run(shell: &Shell) -> Result<()> {
    strips::run(shell)?;
    matmul::run(shell)
}

/// A project's code objects and those of its HIP peer, for each of some processors.
struct Objects {
    folder: TempDir,
}

impl Objects {
    fn build(shell: &Shell, config: &str, peer: &str, processors: &[&str]) -> Result<Self> {
        let objects = Self {
            folder: tempfile::tempdir()?,
        };
        crate::xtask(shell)?
            .args(["build", "--config", config])
            .args(["--offload-arch", &processors.join(",")])
            .arg("--out")
            .arg(objects.folder.path())
            .ignore_stdout()
            .run()?;
        for processor in processors {
            super::clang(shell, peer, processor)
                .arg("-o")
                .arg(objects.clangs(processor))
                .run()?;
        }
        Ok(objects)
    }

    fn ours(&self, processor: &str) -> PathBuf {
        self.folder.path().join(format!("{processor}.hsaco"))
    }

    fn clangs(&self, processor: &str) -> PathBuf {
        self.folder.path().join(format!("{processor}.clang"))
    }
}
