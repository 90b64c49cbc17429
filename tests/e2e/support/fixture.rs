//! A user's project, outside the workspace, in a folder with a space in its name.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};

use tempfile::TempDir;

use super::{Ran, Run, kept, root, write, xtask};

pub struct Fixture {
    folder: TempDir,
    /// They share a target folder, to compile the macros once, and so must take turns.
    _turn: MutexGuard<'static, ()>,
}

impl Fixture {
    /// One crate that is both the kernels and, for `build`, a host that is never compiled.
    pub fn new(kernels: &str) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let fixture = Self {
            folder: tempfile::Builder::new()
                .prefix("a project ")
                .tempdir()
                .unwrap(),
            _turn,
        };
        fixture.write(
            "targets.toml",
            "kernels = '.'\nhost = '.'\ntargets = ['gfx1100', 'sm_75']",
        );
        fixture.write(
            "Cargo.lock",
            std::fs::read(root().join("Cargo.lock")).unwrap(),
        );
        fixture.manifest("");
        fixture.kernels(kernels);
        let _ = std::fs::remove_dir_all(kept("fixtures/fatbin/objects"));
        fixture
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        write(self.path(relative), contents);
    }

    /// `rest` goes on from `[dependencies]`.
    pub fn manifest(&self, rest: &str) {
        let device = root().join("crates/fatbin-device");
        let package = "[workspace]\npackage.edition = '2024'\n[package]\nname = 'fixture'\nedition.workspace = true";
        self.write(
            "Cargo.toml",
            format!("{package}\n[dependencies]\nfatbin-device.path = {device:?}\n{rest}"),
        );
    }

    pub fn kernels(&self, source: &str) {
        self.write(
            "src/lib.rs",
            format!("#![no_std]\n#[allow(unused_imports)]\nuse fatbin_device::{{atomic::*, *}};\n{source}"),
        );
    }

    /// A `no_std` crate beside it.
    pub fn library(&self, name: &str, manifest_rest: &str, source: &str) {
        self.write(
            &format!("{name}/Cargo.toml"),
            format!("[package]\nname = '{name}'\nedition = '2024'\n{manifest_rest}"),
        );
        self.write(&format!("{name}/src/lib.rs"), source);
    }

    /// `build` into `out`, from a subfolder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = xtask(&["build", "--out", "../out"]);
        command
            .args(arguments)
            .current_dir(self.path("src"))
            .env("CARGO_TARGET_DIR", kept("fixtures"));
        command
    }

    pub fn build(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).run()
    }

    pub fn object(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path("out").join(name)).unwrap()
    }
}
