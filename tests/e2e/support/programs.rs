//! Builds the programs of the workspace.
//!
//! Most of the tests' time is rustc's on the host, so a host is optimised no further than its test needs. The GPU code
//! has a profile of its own, and is always as it is shipped.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{Run, kept, xtask};

/// For a program that does little on the CPU.
pub fn unoptimised(command: &mut Command) -> &mut Command {
    command.env("CARGO_PROFILE_RELEASE_LTO", "off");
    command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
}

fn dist(folder: &str, name: &str) -> Command {
    let config = format!("{folder}/targets.toml");
    let mut dist = xtask(&["dist", "--config", &config, "--out"]);
    dist.arg(kept("dist").join(name));
    dist
}

fn program(name: &str) -> PathBuf {
    kept("dist").join(name).join(name)
}

/// Runs `dist` on the project in `folder`, and gives its program.
pub fn shipped(folder: &str, name: &str) -> PathBuf {
    dist(folder, name).run().succeeds();
    program(name)
}

/// The same, [`unoptimised`].
pub fn quickly_built(folder: &str, name: &str) -> PathBuf {
    unoptimised(&mut dist(folder, name)).run().succeeds();
    program(name)
}

/// The real `cells`, with every committed target.
pub fn cells() -> &'static Path {
    static CELLS: LazyLock<PathBuf> = LazyLock::new(|| shipped(".", "cells"));
    &CELLS
}

/// The command that builds `cells` for another host, with one target of each vendor, and the folder that it writes.
pub fn cells_for(host: &str) -> (Command, PathBuf) {
    let out = kept("dist").join(host);
    let mut dist = xtask(&["dist", "--offload-arch=gfx1100,sm_75", "--target", host]);
    dist.arg("--out").arg(&out);
    (dist, out)
}
