//! libFuzzer on stable Rust. The corpus starts from real files, and is kept in `target/fuzz`.

mod seeds;

use std::fs::File;
use std::process::{Child, Command};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

pub const TARGETS: [&str; 11] = [
    "target_id",
    "bundle",
    "code_object",
    "ptx",
    "spirv",
    "symbol",
    "message_pack",
    "printed",
    "short_text",
    "builder",
    "grid",
];
const LIMITS: [&str; 3] = ["-max_len=16384", "-timeout=10", "-rss_limit_mb=2048"];
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 -Cdebug-assertions \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

pub fn run(shell: &Shell, targets: &[String], seconds: u32) -> Result<()> {
    let host = cmd!(shell, "rustc --print host-tuple").read()?;
    let build = cmd!(
        shell,
        "cargo build --release -p fatbin-fuzz --target {host} --target-dir target/fuzz"
    );
    build
        .envs([
            ("RUSTFLAGS", COVERAGE),
            ("CARGO_PROFILE_RELEASE_LTO", "off"),
            ("CARGO_PROFILE_RELEASE_STRIP", "none"),
        ])
        .run()?;
    seeds::write(shell)?;

    // Their time is the clock's, so each needs a core to itself.
    let cores = std::thread::available_parallelism()?.get();
    let mut has_passed = true;
    for some in targets.chunks(cores) {
        has_passed &= run_together(shell, &host, some, seconds)?;
    }
    ensure!(
        has_passed,
        "a fuzzer found something: its log and its input are in target/fuzz"
    );
    Ok(())
}

/// Tells whether none has found anything.
fn run_together(shell: &Shell, host: &str, targets: &[String], seconds: u32) -> Result<bool> {
    let mut children = Vec::new();
    for target in targets {
        children.push((target, start(shell, host, target, seconds)?));
    }
    let mut has_passed = true;
    for (target, mut child) in children {
        has_passed &= child.wait()?.success();
        let log = shell.read_file(log_of(target))?;
        let summary = log.lines().last().unwrap_or_default();
        println!("{target}: {summary}");
    }
    Ok(has_passed)
}

fn log_of(target: &str) -> String {
    format!("target/fuzz/{target}.log")
}

fn start(shell: &Shell, host: &str, target: &str, seconds: u32) -> Result<Child> {
    let fuzzer = cmd!(shell, "target/fuzz/{host}/release/{target}")
        .arg(seeds::corpus_of(target))
        .args(LIMITS)
        .arg(format!("-max_total_time={seconds}"))
        .arg(format!("-artifact_prefix=target/fuzz/{target}-"));
    let log = File::create(shell.current_dir().join(log_of(target)))?;
    Ok(Command::from(fuzzer).stderr(log).spawn()?)
}
