//! The tests that need a real GPU. Everything on stdout is the report.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::xtask;

/// A GPU that `cells` can use.
struct Gpu {
    id: String,
    /// The code that was chosen for it.
    target: String,
}

pub fn run(shell: &Shell) -> Result<()> {
    xtask(shell)?.arg("dist").ignore_stdout().run()?;
    let rustc = cmd!(shell, "rustc -V").read()?;
    let devices = cmd!(shell, "dist/cells --list-devices").read()?;
    println!("{rustc}\n{devices}");
    let gpus = usable_gpus(shell)?;
    ensure!(
        !gpus.is_empty(),
        "no GPU can be used here; the report above says why"
    );

    let mut failures = 0;
    for gpu in &gpus {
        failures += check_grids(shell, &gpu.id)?;
    }
    if !self_test_passes(shell, &gpus)? {
        failures += 1;
    }
    ensure!(failures == 0, "{failures} of the tests above failed");
    println!("all hardware tests passed");
    Ok(())
}

fn usable_gpus(shell: &Shell) -> Result<Vec<Gpu>> {
    let json = cmd!(shell, "dist/cells --list-devices --json").read()?;
    let report: Value = serde_json::from_str(&json)?;
    let if_usable = |device: &Value| {
        Some(Gpu {
            id: device["id"].as_str()?.into(),
            target: device["selected"].as_str()?.into(),
        })
    };
    let devices = report["devices"].as_array().into_iter().flatten();
    Ok(devices.filter_map(if_usable).collect())
}

/// Gives the number of wrong answers.
fn check_grids(shell: &Shell, id: &str) -> Result<usize> {
    let table = shell.read_file("tests/grids/expected.tsv")?;
    let mut failures = 0;
    for row in table.lines().skip(1) {
        let columns: Vec<&str> = row.split('\t').collect();
        let file = columns[0];
        let count = columns[1];
        if count == "error" {
            continue;
        }
        let until_stable = columns[2];
        failures += check_grid(shell, id, file, None, count)?;
        failures += check_grid(shell, id, file, Some("--until-stable"), until_stable)?;
    }
    println!("{id} grids: done");
    Ok(failures)
}

/// Gives the number of kernels that do not find the `answer`.
fn check_grid(
    shell: &Shell,
    id: &str,
    file: &str,
    flag: Option<&str>,
    answer: &str,
) -> Result<usize> {
    let mut failures = 0;
    for kernel in ["cell", "strip"] {
        let cells = cmd!(
            shell,
            "dist/cells --device {id} --kernel {kernel} tests/grids/{file} {flag...}"
        );
        let found = cells.ignore_stderr().ignore_status().read()?;
        if found != answer {
            failures += 1;
            let flag = flag.unwrap_or_default();
            println!("{id} {file} {kernel} {flag}: FAILED: {found:?}, not {answer}");
        }
    }
    Ok(failures)
}

fn self_test_passes(shell: &Shell, gpus: &[Gpu]) -> Result<bool> {
    let as_flag = |gpu: &Gpu| format!("--offload-arch={}", gpu.target);
    let targets: BTreeSet<String> = gpus.iter().map(as_flag).collect();
    xtask(shell)?
        .args(["dist", "--config", "tests/selftest/targets.toml"])
        .args(targets)
        .ignore_stdout()
        .run()?;
    let self_test = cmd!(shell, "tests/selftest/dist/selftest all");
    let outcome = self_test.env("FATBIN_DEVICE", "auto").quiet().run();
    Ok(outcome.is_ok())
}
