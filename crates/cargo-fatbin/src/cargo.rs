//! Runs cargo, and shows each of the compiler's messages once however many targets repeat it.

use std::collections::HashSet;
use std::io::{BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message};

use crate::options::Options;
use crate::toolchain::Toolchain;

pub struct Cargo {
    pub folder: PathBuf,
    rustc: PathBuf,
    flags: Vec<&'static str>,
    jobs: Option<String>,
    shown: Mutex<HashSet<String>>,
}

impl Cargo {
    pub fn new(folder: &Path, options: &Options, toolchain: &Toolchain) -> Self {
        let flags = [(options.locked, "--locked"), (options.offline, "--offline")];
        Self {
            folder: folder.to_owned(),
            rustc: toolchain.program.clone(),
            flags: flags
                .into_iter()
                .filter_map(|(is_on, flag)| is_on.then_some(flag))
                .collect(),
            jobs: options.jobs.map(|jobs| format!("--jobs={jobs}")),
            shown: Mutex::default(),
        }
    }

    /// A plain `Command`, since the output of a build is read while it runs.
    pub fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command
            .current_dir(&self.folder)
            .env("RUSTC", &self.rustc)
            .stdin(Stdio::null())
            .arg(verb)
            .args(&self.flags);
        command
    }

    pub fn read(&self, command: &mut Command) -> Result<String> {
        let output = command
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(
            output.status.success(),
            "cargo cannot read the project: see its message above"
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Builds into `target_folder` with exactly these rustc flags. `None` if cargo has reported a failure.
    pub fn build(
        &self,
        command: &mut Command,
        target_folder: &Path,
        rustflags: &[String],
    ) -> Result<Option<Vec<Artifact>>> {
        let format = if std::io::stderr().is_terminal() {
            "json-diagnostic-rendered-ansi"
        } else {
            "json"
        };
        command
            .args(["--message-format", format, "--target-dir"])
            .arg(target_folder)
            .args(&self.jobs);
        command
            .env("CARGO_BUILD_BUILD_DIR", target_folder)
            .env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"));
        let mut child = command
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run cargo")?;
        let mut artifacts = Vec::new();
        for message in Message::parse_stream(BufReader::new(
            child.stdout.take().context("cargo has no output")?,
        )) {
            match message? {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(message) => {
                    self.show_once(message.message.rendered.unwrap_or_default())
                }
                _ => {}
            }
        }
        Ok(child.wait()?.success().then_some(artifacts))
    }

    fn show_once(&self, rendered: String) {
        if self
            .shown
            .lock()
            .is_ok_and(|mut shown| shown.insert(rendered.clone()))
        {
            let _ = std::io::stderr().write_all(rendered.as_bytes());
        }
    }
}
