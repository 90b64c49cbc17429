//! A user's project, outside the workspace, in a folder with a space in its name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use fatbin_format::Signature;
use fatbin_format::bundle::Bundle;
use fatbin_format::code_object::CodeObject;

use super::place::Place;
use super::{Ran, Run, command, root, tool, write, xtask};

/// For the tests in which any kernel will do.
pub const SMALL_KERNEL: &str = "#[kernel] pub fn innocent(mut out: Output<u32>) { out.set(1) }";

pub struct Fixture {
    place: Place,
}

impl Fixture {
    /// One crate that is both the kernels and, for `build`, a host that is never compiled.
    pub fn new(kernels: &str) -> Self {
        let fixture = Self {
            place: Place::take(),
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
        fixture.forget_objects();
        fixture
    }

    /// Empties the cache of finished code.
    pub fn forget_objects(&self) {
        let _ = std::fs::remove_dir_all(self.target("fatbin/objects"));
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.place.project().join(relative)
    }

    /// A path in cargo's target folder.
    pub fn target(&self, relative: &str) -> PathBuf {
        self.place.target().join(relative)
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
            .env("CARGO_TARGET_DIR", self.place.target());
        command
    }

    pub fn build(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).run()
    }

    pub fn object(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path("out").join(name)).unwrap()
    }

    pub fn ptx(&self, target: &str) -> String {
        String::from_utf8(self.object(&format!("{target}.ptx"))).unwrap()
    }

    /// `None` after saying that the test is skipped.
    pub fn disassembly(&self, name: &str) -> Option<String> {
        let mut objdump = command(tool("llvm-objdump-22")?);
        objdump
            .arg("--disassemble")
            .arg(self.path("out").join(name));
        Some(objdump.run().succeeds().stdout)
    }
}

/// Has a crate stand in for `fatbin` too, which takes long to compile.
pub const AS_FATBIN: &str = r#"
extern crate self as fatbin;
#[allow(dead_code)]
mod __private {
    pub fn embedded(_: &str, bundle: &'static [u8]) -> &'static [u8] { bundle }
    pub struct Library;
    impl Library {
        pub const fn new(_: &str, _: &[u8], _: &[u8]) -> Self { Self }
        pub fn register(&self) {}
    }
}"#;

const HOST: &str = r#"
fn main() {
    std::fs::write("bundle", fatbin_macros::embedded!()).unwrap();
    let kernels = fatbin_device::__private::kernels();
    let signatures: Vec<_> = kernels.iter().map(|kernel| kernel.signature).collect();
    std::fs::write("signatures", signatures.join(&b' ')).unwrap();
    println!("{}", fixture::value());
}"#;

/// A project with a real host, in which the CPU and the GPU work out one number.
impl Fixture {
    /// The number is `expression`, which may call the library `common`, whose source is given.
    pub fn with_host(expression: &str, common: &str) -> Self {
        let fixture = Self::new("");
        fixture.write(
            "targets.toml",
            "kernels = '.'\nhost = 'host'\ntargets = ['sm_75']",
        );
        fixture.number_is(expression);
        fixture.manifest_with_host("common.path = 'common'");
        fixture.library("common", "", &format!("#![no_std] {common}"));
        fixture.host_manifest("");
        fixture.write("host/src/main.rs", [AS_FATBIN, HOST].concat());
        fixture
    }

    pub fn number_is(&self, expression: &str) {
        self.kernels(&format!(
            "pub fn value() -> u32 {{ {expression} }}
            #[kernel] pub fn fill(mut out: Output<u32>) {{ out.set(value()) }}"
        ));
    }

    /// `rest` goes on from the kernel crate's `[dependencies]`.
    pub fn manifest_with_host(&self, rest: &str) {
        self.manifest(rest);
        let manifest = std::fs::read_to_string(self.path("Cargo.toml")).unwrap();
        let members = "[workspace]\nmembers = ['host']";
        self.write("Cargo.toml", manifest.replace("[workspace]", members));
    }

    /// `rest` goes on from the host's `[dependencies]`.
    pub fn host_manifest(&self, rest: &str) {
        let macros = root().join("crates/fatbin-macros");
        let device = root().join("crates/fatbin-device");
        let package = "[package]\nname = 'host'\nedition = '2024'";
        let dependencies = format!(
            "fixture.path = '..'\nfatbin-macros.path = {macros:?}\nfatbin-device.path = {device:?}"
        );
        self.write(
            "host/Cargo.toml",
            format!("{package}\n[dependencies]\n{dependencies}\n{rest}"),
        );
    }

    pub fn dist(&self) -> Command {
        self.xtask(&["dist"])
    }

    pub fn xtask(&self, arguments: &[&str]) -> Command {
        let mut command = xtask(arguments);
        command
            .current_dir(self.path(""))
            .env("CARGO_TARGET_DIR", self.place.target());
        command
    }

    /// Checks that the host's own code and its PTX both give `number`, and that it would load that PTX.
    #[track_caller]
    pub fn agrees_on(&self, number: u32, program: &Path) {
        let mut host = command(program);
        host.current_dir(self.path("host"))
            .run()
            .prints(&number.to_string());
        let bytes = std::fs::read(self.path("host/bundle")).unwrap();
        let bundle = Bundle::parse(&bytes).unwrap();
        let objects = bundle
            .entries()
            .map(|(_, object)| String::from_utf8_lossy(object));
        let ptx: String = objects.collect();
        assert!(ptx.contains(&format!(" {number};")), "no {number} in {ptx}");

        let in_host = std::fs::read(self.path("host/signatures")).unwrap();
        let in_host: BTreeSet<_> = in_host.split(|&byte| byte == b' ').collect();
        let in_ptx = CodeObject::parse(ptx.as_bytes()).unwrap().signatures;
        let in_ptx: BTreeSet<_> = in_ptx.values().map(Signature::as_bytes).collect();
        assert_eq!(in_host, in_ptx, "the signatures differ");
    }

    #[track_caller]
    pub fn ships(&self, number: u32) -> Ran {
        let ran = self.dist().run().succeeds();
        self.agrees_on(number, &self.path("dist/host"));
        ran
    }

    /// Writes a file as a backup that is moved into place has it: with a time long past.
    pub fn restore(&self, relative: &str, contents: &str) {
        self.write(relative, contents);
        let file = std::fs::File::open(self.path(relative)).unwrap();
        let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
        file.set_modified(long_ago).unwrap();
    }
}
