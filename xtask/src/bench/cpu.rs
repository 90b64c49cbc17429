//! The whole process of `cells` on the CPU, against `wc -l`.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::timing::{median, usage};

/// A tenth of 1 GiB, and 1 GiB.
const SIZES: [&str; 2] = ["32767x3277", "32767x32768"];
const TURNS: usize = 9;

pub fn run(shell: &Shell) -> Result<()> {
    crate::xtask(shell)?.arg("dist").ignore_stdout().run()?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("grid.txt");
    for size in SIZES {
        generate(shell, size, &file)?;
        compare(shell, size, &file)?;
    }
    Ok(())
}

fn generate(shell: &Shell, size: &str, path: &Path) -> Result<()> {
    let file = File::create(path)?;
    let mut cells = Command::from(cmd!(shell, "dist/cells --generate {size}"));
    let status = cells.stdout(file.try_clone()?).status()?;
    ensure!(status.success(), "cannot write the grid");
    Ok(file.sync_all()?)
}

fn compare(shell: &Shell, size: &str, file: &Path) -> Result<()> {
    let path = file.to_str().expect("a plain path");
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    let mut peak_bytes = 0.0_f64;
    for _ in 0..TURNS {
        let cells = usage(shell, "dist/cells", &["--device", "cpu", path])?;
        let wc = usage(shell, "wc", &["-l", path])?;
        ours.push(cells.seconds);
        theirs.push(wc.seconds);
        peak_bytes = peak_bytes.max(cells.peak_bytes);
    }
    let ours = median(ours);
    let theirs = median(theirs);
    let ratio = ours / theirs;
    let megabytes = peak_bytes / 1e6;
    let share = peak_bytes / file.metadata()?.len() as f64;
    println!(
        "{size}: {ours:.3} s, {ratio:.2} times wc -l ({theirs:.3} s); {megabytes:.0} MB, {share:.2} times the file"
    );
    Ok(())
}
