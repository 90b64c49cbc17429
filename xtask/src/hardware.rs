//! The tests that need a real GPU. Everything on stdout is the report.

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::xtask;

pub fn run(shell: &Shell) -> Result<()> {
    xtask(shell)?.arg("dist").ignore_stdout().run()?;
    println!(
        "{}\n{}",
        cmd!(shell, "rustc -V").read()?,
        cmd!(shell, "dist/cells --list-devices").read()?
    );
    let report: Value =
        serde_json::from_str(&cmd!(shell, "dist/cells --list-devices --json").read()?)?;
    let devices = report["devices"].as_array().into_iter().flatten();
    let usable: Vec<_> = devices
        .filter_map(|device| Some((device["id"].as_str()?, device["selected"].as_str()?)))
        .collect();
    ensure!(
        !usable.is_empty(),
        "no GPU can be used here; the report above says why"
    );

    let mut failures = 0;
    let expected = shell.read_file("tests/grids/expected.tsv")?;
    for (id, _) in &usable {
        let rows = expected
            .lines()
            .skip(1)
            .map(|row| row.split('\t').collect::<Vec<_>>())
            .filter(|row| row[1] != "error");
        for row in rows {
            for (flag, answer) in [(None, row[1]), (Some("--until-stable"), row[2])] {
                for kernel in ["cell", "strip"] {
                    let file = row[0];
                    let run = cmd!(
                        shell,
                        "dist/cells --device {id} --kernel {kernel} tests/grids/{file} {flag...}"
                    );
                    let found = run.ignore_stderr().ignore_status().read()?;
                    if found != answer {
                        failures += 1;
                        println!(
                            "{id} {file} {kernel} {}: FAILED: {found:?}, not {answer}",
                            flag.unwrap_or_default()
                        );
                    }
                }
            }
        }
        println!("{id} grids: done");
    }

    let targets = usable
        .iter()
        .map(|(_, target)| *target)
        .collect::<std::collections::BTreeSet<_>>();
    let targets = targets
        .iter()
        .map(|target| format!("--offload-arch={target}"));
    xtask(shell)?
        .args(["dist", "--config", "tests/selftest/targets.toml"])
        .args(targets)
        .ignore_stdout()
        .run()?;
    failures += usize::from(
        cmd!(shell, "tests/selftest/dist/selftest all")
            .env("FATBIN_DEVICE", "auto")
            .quiet()
            .run()
            .is_err(),
    );
    ensure!(failures == 0, "{failures} of the tests above failed");
    println!("all hardware tests passed");
    Ok(())
}
