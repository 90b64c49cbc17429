//! Runs cargo, and shows each of the compiler's
//! [messages](https://doc.rust-lang.org/cargo/reference/external-tools.html#json-messages) once however many targets
//! repeat it.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::io::{BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, BuildScript, CompilerMessage, Message, PackageId};

use crate::environment;
use crate::host_target::HostTarget;
use crate::options::{MessageFormat, Options};
use crate::output::print;
use crate::settings::Settings;
use crate::toolchain::Toolchain;

/// Has zig link against any glibc that is asked for.
pub const ZIGBUILD: &str = "cargo-zigbuild";

pub struct Cargo {
    folder: PathBuf,
    rustc: PathBuf,
    flags: Vec<&'static str>,
    jobs: Option<String>,
    has_own_build_folder: bool,
    message_format: MessageFormat,
    shown: Mutex<HashSet<String>>,
}

/// One build.
#[derive(Clone, Default)]
pub struct Request {
    pub verb: &'static str,
    pub target_folder: PathBuf,
    /// The arguments that say where the output goes: the manifest, the profile and the target.
    pub place: Vec<String>,
    /// Of a host that is not cargo's default.
    pub host_target: Option<HostTarget>,
    /// The other arguments.
    pub arguments: Vec<String>,
    /// Those that follow `--`.
    pub last_arguments: Vec<OsString>,
    /// These alone reach rustc, whatever the user has configured.
    pub rustflags: Vec<String>,
    /// Of the environment; `None` removes one.
    pub variables: Vec<(String, Option<OsString>)>,
    /// For a trial, whose failure is no news to the user.
    pub is_quiet: bool,
}

impl Request {
    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), Some(value.into())));
    }

    pub fn remove_variable(&mut self, name: &str) {
        self.variables.push((name.into(), None));
    }
}

/// What cargo has built or found up to date, even if it then failed.
#[derive(Default)]
pub struct Report {
    pub has_succeeded: bool,
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
}

fn program() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// The root of the workspace that has the package in `folder`. This resolves nothing and writes nothing.
pub fn workspace_of(folder: &Path) -> Result<PathBuf> {
    let mut command = program();
    command.args(["locate-project", "--workspace", "--message-format=plain"]);
    let output = command
        .current_dir(folder)
        .output()
        .context("cannot run cargo")?;
    // A downloaded package that lies inside a workspace is no member of it.
    let manifest = match output.status.success() {
        true => PathBuf::from(String::from_utf8(output.stdout)?.trim_end()),
        false => folder.join("Cargo.toml"),
    };
    Ok(manifest.with_file_name("").canonicalize()?)
}

impl Cargo {
    pub fn new(
        folder: &Path,
        options: &Options,
        settings: &Settings,
        toolchain: &Toolchain,
    ) -> Self {
        let mut flags = Vec::new();
        if options.locked {
            flags.push("--locked");
        }
        if options.offline {
            flags.push("--offline");
        }
        Self {
            folder: folder.to_owned(),
            rustc: toolchain.program.clone(),
            flags,
            jobs: options.jobs.map(|jobs| format!("--jobs={jobs}")),
            has_own_build_folder: settings.is_set(&["build", "build-dir"]),
            message_format: options.message_format,
            shown: Mutex::default(),
        }
    }

    /// A plain `Command`, since the output of a build is read while it runs.
    pub fn command(&self, verb: &str) -> Command {
        self.prepare(program(), verb)
    }

    fn prepare(&self, mut command: Command, verb: &str) -> Command {
        environment::prepare(&mut command);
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

    /// What carries out `request`, with cargo's own output.
    pub fn plain_command(&self, request: &Request) -> Command {
        self.whole_command(request, None)
    }

    fn whole_command(&self, request: &Request, message_format: Option<&str>) -> Command {
        let mut command = self.command_for(request.verb, request);
        command.args(&request.arguments).args(&self.jobs);
        command.args(message_format);
        if !request.last_arguments.is_empty() {
            command.arg("--").args(&request.last_arguments);
        }
        command
    }

    pub fn build(&self, request: &Request) -> Result<Report> {
        let has_colours = match self.message_format {
            MessageFormat::Human => std::io::stderr().is_terminal(),
            MessageFormat::Json => false,
            MessageFormat::JsonDiagnosticRenderedAnsi => true,
        };
        let format = match has_colours {
            true => "--message-format=json-diagnostic-rendered-ansi",
            false => "--message-format=json",
        };
        let mut command = self.whole_command(request, Some(format));
        if request.is_quiet {
            command.stderr(Stdio::null());
        }
        let mut child = command
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run cargo")?;
        let output = child.stdout.take().context("cargo has no output")?;
        let mut report = Report::default();
        for message in Message::parse_stream(BufReader::new(output)) {
            match message? {
                Message::CompilerArtifact(artifact) => report.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => report.scripts.push(script),
                Message::CompilerMessage(message) if !request.is_quiet => {
                    self.show_once(message)?
                }
                _ => {}
            }
        }
        report.has_succeeded = child.wait()?.success();
        Ok(report)
    }

    /// Removes what `request` has built of `packages`.
    pub fn clean(&self, request: &Request, packages: &[&PackageId]) -> Result<()> {
        let mut command = self.command_for("clean", request);
        command.arg("--quiet");
        for package in packages {
            command.args(["--package", &package.repr]);
        }
        self.read(&mut command).map(drop)
    }

    fn command_for(&self, verb: &str, request: &Request) -> Command {
        let folder = &request.target_folder;
        let mut command = self.command_for_host(verb, request.host_target.as_ref());
        command.args(&request.place).arg("--target-dir").arg(folder);
        command.env("CARGO_ENCODED_RUSTFLAGS", request.rustflags.join("\x1f"));
        // In this setting cargo takes braces for a template, and it has no way to escape them.
        if self.has_own_build_folder && !folder.to_string_lossy().contains(['{', '}']) {
            command.env("CARGO_BUILD_BUILD_DIR", folder);
        }
        for (name, value) in &request.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    fn command_for_host(&self, verb: &str, host: Option<&HostTarget>) -> Command {
        let Some(host) = host else {
            return self.command(verb);
        };
        if host.glibc.is_none() || verb == "clean" {
            let mut command = self.command(verb);
            command.arg(format!("--target={}", host.triple));
            return command;
        }
        let mut command = self.prepare(Command::new(ZIGBUILD), verb);
        command.arg(format!("--target={host}"));
        command
    }

    /// Shows `message`, unless one with the same text has been shown.
    pub fn show_once(&self, message: CompilerMessage) -> Result<()> {
        let text = message.message.rendered.clone().unwrap_or_default();
        let is_new = self
            .shown
            .lock()
            .is_ok_and(|mut shown| shown.insert(text.clone()));
        if !is_new {
            return Ok(());
        }
        if self.message_format == MessageFormat::Human {
            let _ = std::io::stderr().write_all(text.as_bytes());
            return Ok(());
        }
        print(serde_json::to_string(&Message::CompilerMessage(message))?)
    }
}
