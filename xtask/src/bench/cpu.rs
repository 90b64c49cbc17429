use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{median, seconds_and_memory};

/// A tenth of 1 GiB, and 1 GiB.
const SIZES: [&str; 2] = ["32767x3277", "32767x32768"];
const TURNS: usize = 9;

pub fn run(shell: &Shell) -> Result<()> {
    crate::xtask(shell)?.arg("dist").ignore_stdout().run()?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("grid.txt");
    let path = file.to_str().expect("a plain path");
    for size in SIZES {
        let mut generate = std::process::Command::from(cmd!(shell, "dist/cells --generate {size}"));
        let text = std::fs::File::create(&file)?;
        ensure!(
            generate.stdout(text.try_clone()?).status()?.success(),
            "cannot write the grid"
        );
        text.sync_all()?;
        let (mut ours, mut theirs, mut memory) = (Vec::new(), Vec::new(), 0.0_f64);
        for _ in 0..TURNS {
            let (seconds, bytes) =
                seconds_and_memory(shell, "dist/cells", &["--device", "cpu", path])?;
            ours.push(seconds);
            memory = memory.max(bytes);
            theirs.push(seconds_and_memory(shell, "wc", &["-l", path])?.0);
        }
        let (ours, theirs, share) = (
            median(ours),
            median(theirs),
            memory / file.metadata()?.len() as f64,
        );
        println!(
            "{size}: {ours:.3} s, {:.2} times wc -l ({theirs:.3} s); {:.0} MB, {share:.2} times the file",
            ours / theirs,
            memory / 1e6
        );
    }
    Ok(())
}
