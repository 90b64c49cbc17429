//! A copy of the sources, to edit and to build from nothing.

use anyhow::Result;
use tempfile::TempDir;
use xshell::{Shell, cmd};

/// Gives its folder, and a shell that works there.
pub fn copy(shell: &Shell) -> Result<(TempDir, Shell)> {
    let folder = tempfile::tempdir()?;
    let files = cmd!(shell, "git ls-files --cached --others --exclude-standard").read()?;
    for file in files.lines() {
        let to = folder.path().join(file);
        shell.create_dir(to.parent().expect("a file has a folder"))?;
        shell.copy_file(file, to)?;
    }
    let in_copy = Shell::new()?;
    in_copy.change_dir(folder.path());
    in_copy.set_var("CARGO_TARGET_DIR", folder.path().join("target"));
    Ok((folder, in_copy))
}
