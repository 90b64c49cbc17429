//! The device build of `cells`, against `cargo build -Zbuild-std` and against clang.

use std::process::Command;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use fatbin_format::processor::AMD;
use xshell::{Shell, cmd};

use super::timing::{median, seconds};
use super::{clang, workspace};
use crate::xtask;

/// The processors on which `-Zbuild-std` is timed.
const SAMPLED: [&str; 3] = ["gfx900", "gfx1030", "gfx1100"];
const EDITED_FILE: &str = "gpu/src/strip.rs";

pub fn run(shell: &Shell) -> Result<()> {
    let (folder, shell) = workspace::copy(shell)?;
    shell.set_var("FATBIN_CACHE_DIR", folder.path().join("cache"));
    let names: Vec<&str> = AMD.iter().map(|amd| amd.name).collect();
    let all_amd = names.join(",");
    from_nothing(&shell, &all_amd)?;
    after_edits(&shell, &all_amd)?;
    cost_of_spirv(&shell, &format!("{all_amd},sm_35,sm_75"))
}

/// Gives the seconds.
fn build(shell: &Shell, targets: &str) -> Result<f64> {
    seconds(xtask(shell)?.args(["build", "--offload-arch", targets]))
}

fn from_nothing(shell: &Shell, all_amd: &str) -> Result<()> {
    let ours = build(shell, all_amd)?;
    let mut of_samples = 0.0;
    for processor in SAMPLED {
        of_samples += build_std(shell, processor)?;
    }
    let per_target = of_samples / SAMPLED.len() as f64;
    let peer = per_target * AMD.len() as f64;
    println!(
        "from nothing: {ours:.1} s, {:.1} times as fast as build-std ({peer:.0} s, scaled from {} targets to {})",
        peer / ours,
        SAMPLED.len(),
        AMD.len()
    );
    Ok(())
}

fn after_edits(shell: &Shell, all_amd: &str) -> Result<()> {
    let mut edited = Vec::new();
    let mut unchanged = Vec::new();
    let mut peer = Vec::new();
    for rows in [64, 32, 256] {
        set_rows_of_strip(shell, rows)?;
        edited.push(build(shell, all_amd)?);
        unchanged.push(build(shell, all_amd)?);
        peer.push(clang_on_all_cores(shell)?);
    }
    let edited = median(edited);
    let unchanged = median(unchanged);
    let peer = median(peer);
    println!(
        "after an edit: {edited:.1} s, {:.2} times clang's time ({peer:.1} s)",
        edited / peer
    );
    println!(
        "with no change: {unchanged:.2} s, {:.2} times clang's time",
        unchanged / peer
    );
    Ok(())
}

fn set_rows_of_strip(shell: &Shell, rows: usize) -> Result<()> {
    let source = shell.read_file(EDITED_FILE)?;
    let is_constant = |line: &&str| line.starts_with("pub const ROWS");
    let old_line = source.lines().find(is_constant);
    let old_line = old_line.expect("the kernel has this constant");
    let new_line = format!("pub const ROWS: usize = {rows};");
    Ok(shell.write_file(EDITED_FILE, source.replace(old_line, &new_line))?)
}

/// `others` are all the other targets. Each edit changes a comment, and so every kernel's signature and no more.
fn cost_of_spirv(shell: &Shell, others: &str) -> Result<()> {
    let with_spirv = format!("{others},spirv64");
    let edit_and_build = |targets: &str| {
        let source = shell.read_file(EDITED_FILE)?;
        shell.write_file(EDITED_FILE, source + "// An edit.\n")?;
        build(shell, targets)
    };
    edit_and_build(&with_spirv)?;
    let mut without = Vec::new();
    let mut with = Vec::new();
    for _ in 0..5 {
        without.push(edit_and_build(others)?);
        with.push(edit_and_build(&with_spirv)?);
    }
    let without = median(without);
    let with = median(with);
    println!(
        "after an edit, with spirv64: {with:.1} s, {:.2} times the time without ({without:.1} s)",
        with / without
    );
    Ok(())
}

/// Only `core` and the kernel crate, without the final link, and with the macros built already: a low bound.
fn build_std(shell: &Shell, processor: &str) -> Result<f64> {
    let _unstable = shell.push_env("RUSTC_BOOTSTRAP", "1");
    let macros = cmd!(shell, "cargo build --quiet --release -p fatbin-macros");
    macros.quiet().run()?;
    let kernels = cmd!(
        shell,
        "cargo build --release -p cells-gpu -Zbuild-std=core --target amdgcn-amd-amdhsa"
    );
    let rustflags = format!("-Ctarget-cpu={processor}");
    seconds(kernels.env("CARGO_ENCODED_RUSTFLAGS", rustflags))
}

/// As many at once as we run.
fn clang_on_all_cores(shell: &Shell) -> Result<f64> {
    let mut commands = Vec::new();
    for amd in AMD {
        let clang = clang::bare(shell, "bench/peers.hip", amd.name);
        let output = format!("{}.co", amd.name);
        commands.push(Command::from(clang.args(["-o", &output])));
    }
    let queue = Mutex::new(commands);
    let cores = thread::available_parallelism()?.get();

    let start = Instant::now();
    thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| run_until_empty(&queue));
        let workers: Vec<_> = (0..cores).map(spawn).collect();
        for worker in workers {
            worker.join().expect("no panic")?;
        }
        Ok(start.elapsed().as_secs_f64())
    })
}

fn run_until_empty(queue: &Mutex<Vec<Command>>) -> Result<()> {
    // The lock is given up before the command runs.
    let next = || queue.lock().expect("no panic").pop();
    while let Some(mut clang) = next() {
        let has_worked = clang.status().is_ok_and(|status| status.success());
        ensure!(has_worked, "clang-22 failed");
    }
    Ok(())
}
