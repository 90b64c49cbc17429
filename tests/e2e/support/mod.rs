//! What the tests share: built programs, outside tools and a way to check a command's output.

mod fixture;
mod machine;
mod place;
mod programs;
mod ptxas;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use fixture::{AS_FATBIN, Fixture, SMALL_KERNEL};
pub use machine::{Machine, gpu};
pub use programs::{cells, cells_for, quickly_built, shipped, unoptimised};
pub use ptxas::{assemble, assemble_bundle, assemble_for};
use serde_json::Value;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Kept between runs, to spare rebuilds.
pub fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// The one in which the tests themselves were built, and so most of what they would build.
///
/// A build with other variables, such as `RUSTC_BOOTSTRAP`, must not use it. Cargo would replace the libraries that the
/// doctests need afterwards.
pub fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

pub fn grid(name: &str) -> PathBuf {
    root().join("tests/grids").join(name)
}

/// Without the variables that would steer a program under test.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let steers = |name: &str| {
        [
            "FATBIN_",
            "HSA_",
            "ROCM_",
            "HIP_",
            "OMPI_",
            "SLURM_",
            "KUBERNETES_",
        ]
        .iter()
        .any(|prefix| name.starts_with(prefix))
            || name.ends_with("_VISIBLE_DEVICES")
    };
    for (name, _) in std::env::vars_os()
        .filter(|(name, _)| steers(&name.to_string_lossy()) && name != "FATBIN_CACHE_DIR")
    {
        command.env_remove(name);
    }
    command.current_dir(root());
    command
}

pub fn xtask(arguments: &[&str]) -> Command {
    let mut command = command(env!("CARGO_BIN_EXE_xtask"));
    command.args(arguments);
    command
}

pub fn manifest_in(folder: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap()
}

/// `None` after saying that the test is skipped.
pub fn rust_target(triple: &str) -> Option<PathBuf> {
    let mut rustc = command("rustc");
    rustc.args(["--print=target-libdir", "--target", triple]);
    let folder = PathBuf::from(rustc.run().succeeds().stdout.trim());
    needs(
        &format!("Rust's target {triple}"),
        Some(folder).filter(|folder| folder.exists()),
    )
}

/// The object of a target, as `cells` carries it.
pub fn object_of(target: &str) -> Vec<u8> {
    let bytes = std::fs::read(cells().with_extension("hipfb")).unwrap();
    let bundle = fatbin_format::bundle::Bundle::parse(&bytes).unwrap();
    bundle
        .entries()
        .find(|(id, _)| id.ends_with(&format!("--{target}")))
        .unwrap()
        .1
        .to_vec()
}

/// `None` after saying that the test is skipped. In CI a missing tool is a failure.
pub fn needs(what: &str, found: Option<PathBuf>) -> Option<PathBuf> {
    use std::io::Write;

    if found.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{what} is missing");
        // Past the test harness, which would hide it.
        let line = format!(
            "skipped {}: it needs {what}\n",
            std::thread::current().name().unwrap_or("a test")
        );
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    found
}

pub fn tool(name: &str) -> Option<PathBuf> {
    needs(
        name,
        std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|folder| folder.join(name))
            .find(|path| path.is_file()),
    )
}

/// Something whose path `.ci/run` puts in a variable.
pub fn named_by(variable: &str) -> Option<PathBuf> {
    needs(
        &format!("the path in {variable}"),
        std::env::var_os(variable).map(PathBuf::from),
    )
}

#[derive(Debug)]
pub struct Ran {
    command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn run(&mut self) -> Ran;
}

impl Run for Command {
    fn run(&mut self) -> Ran {
        let output = self
            .output()
            .unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran {
            command: format!("{self:?}"),
            code: output.status.code(),
            stdout,
            stderr,
        }
    }
}

/// Whether a thread of the program panicked. A kernel's panic that the program reports is an error
/// like any other.
fn shows_a_panic(stderr: &str) -> bool {
    stderr
        .lines()
        .any(|line| line.starts_with("thread '") && line.contains(" panicked at "))
}

#[test]
fn a_panic_of_a_program_that_this_rust_built_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("main.rs"), "fn main() { panic!() }");
    let mut rustc = command("rustc");
    rustc.arg("main.rs").current_dir(&folder).run().succeeds();
    let ran = command(folder.path().join("main")).run();
    assert!(shows_a_panic(&ran.stderr), "{ran:?}");
    assert!(!shows_a_panic("error: kernel `k` panicked at a.rs:1:1"));
}

impl Ran {
    #[track_caller]
    fn check(self, holds: bool, what: &str) -> Self {
        assert!(
            holds,
            "expected {what}\n{}\ncode {:?}\nstdout: {}\nstderr: {}",
            self.command, self.code, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == Some(code) && !shows_a_panic(&self.stderr);
        self.check(holds, &format!("exit code {code} and no panic"))
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn prints(self, line: &str) -> Self {
        let holds = self.stdout == format!("{line}\n");
        self.succeeds().check(holds, line)
    }

    /// On either stream.
    #[track_caller]
    pub fn says(mut self, phrases: &[&str]) -> Self {
        for phrase in phrases {
            let holds = self.stdout.contains(phrase) || self.stderr.contains(phrase);
            self = self.check(holds, phrase);
        }
        self
    }

    #[track_caller]
    pub fn omits(self, phrase: &str) -> Self {
        let holds = !self.stdout.contains(phrase) && !self.stderr.contains(phrase);
        self.check(holds, &format!("no {phrase:?}"))
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
}

pub fn write_script(path: &Path, body: &str) {
    write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

/// Each file directly in `folder`, with its contents.
pub fn files_in(folder: &Path) -> std::collections::BTreeMap<String, Vec<u8>> {
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    files
        .map(|path| {
            (
                path.file_name().unwrap().to_str().unwrap().into(),
                std::fs::read(path).unwrap(),
            )
        })
        .collect()
}

/// Copies the sources, as a fresh clone would have them.
pub fn copy_sources(to: &Path) {
    for file in command("git")
        .args(["ls-files", "--cached", "--others", "--exclude-standard"])
        .run()
        .succeeds()
        .stdout
        .lines()
    {
        write(to.join(file), std::fs::read(root().join(file)).unwrap());
    }
}
