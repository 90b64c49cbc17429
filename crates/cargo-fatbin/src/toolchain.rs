//! The Rust compiler that builds a project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fatbin_format::{TargetId, Version};
use serde::Serialize;
use xshell::{Shell, cmd};

use crate::settings::Settings;
use crate::{environment, vendors};

/// The first with `core::arch::amdgpu`.
const OLDEST: Version = Version(1, 95);

#[derive(Clone, Debug, Serialize)]
pub struct Toolchain {
    pub rustc: String,
    pub commit: String,
    pub llvm: String,
    #[serde(skip)]
    pub host: String,
    #[serde(skip)]
    pub sysroot: PathBuf,
    /// The compiler itself: rustup's proxy would pick by folder, and costs time in each of many runs.
    #[serde(skip)]
    pub program: PathBuf,
    #[serde(skip)]
    processors: HashSet<String>,
}

impl Toolchain {
    /// The compiler that `cargo` would use in `folder`.
    pub fn detect(folder: &Path) -> Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(folder);
        let named = named_compiler(folder);
        let description = cmd!(shell, "{named} -vV")
            .read()
            .context("cannot run rustc: install Rust with rustup")?;
        // The crate `rustc_version` drops the last number of LLVM's version, which the manifest and `identity` need.
        let field = |name: &str| {
            description
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        let rustc = field("release:");
        let version = rustc
            .split('-')
            .next()
            .and_then(|number| number.parse::<Version>().ok());
        ensure!(
            version.is_some_and(|version| version >= OLDEST),
            "rustc {rustc} is too old: GPU code needs Rust {OLDEST} or later; run `rustup update stable`"
        );

        let sysroot = PathBuf::from(cmd!(shell, "{named} --print sysroot").read()?);
        let in_sysroot = sysroot.join("bin/rustc");
        let program = if named == Path::new("rustc") && in_sysroot.exists() {
            in_sysroot
        } else {
            named
        };
        let processors = processors_of(&shell, &program)?;
        Ok(Self {
            rustc,
            commit: field("commit-hash:"),
            llvm: field("LLVM version:"),
            host: field("host:"),
            sysroot,
            program,
            processors,
        })
    }

    /// Whether this compiler's LLVM can make code for `processor`.
    pub fn knows(&self, processor: &str) -> bool {
        // The stage writes that itself.
        if processor == TargetId::spirv().processor() {
            return true;
        }
        // From Rust 1.97 on rustc hides the processors before sm_70, which its LLVM still has.
        let sm = TargetId::parse_known(processor).ok().and_then(|id| id.sm());
        let is_hidden = sm.is_some_and(|sm| sm < 70) && self.accepts_target_cpu("sm_70");
        is_hidden || self.accepts_target_cpu(processor)
    }

    /// Whether rustc itself takes `processor` as `-Ctarget-cpu`.
    pub fn accepts_target_cpu(&self, processor: &str) -> bool {
        self.processors.contains(processor)
    }

    pub fn ensure_target_is_known(&self, triple: &str) -> Result<()> {
        self.libraries_for(triple).map(drop)
    }

    /// The folder in which `std` for `triple` is, if it is installed.
    pub fn libraries_for(&self, triple: &str) -> Result<PathBuf> {
        let shell = Shell::new()?;
        let rustc = &self.program;
        let asking = cmd!(shell, "{rustc} --print=target-libdir --target={triple}");
        let folder = asking.ignore_stderr().read().ok();
        folder.map(PathBuf::from).with_context(|| {
            format!(
                "rustc {} has no target {triple}: `rustc --print target-list` shows those that it has",
                self.rustc
            )
        })
    }

    pub fn how_to_add_target(&self, triple: &str) -> String {
        match self.rustup_name() {
            Some(name) => format!("run `rustup target add {triple} --toolchain {name}`"),
            None => format!("install `rust-std` for {triple} from where you got rustc"),
        }
    }

    /// Differs between any two compilers.
    pub fn identity(&self) -> String {
        format!("{} {} {} {}", self.rustc, self.commit, self.llvm, self.host)
    }

    pub fn rust_src(&self) -> PathBuf {
        self.sysroot.join("lib/rustlib/src/rust")
    }

    pub fn core_source(&self) -> PathBuf {
        self.rust_src().join("library/core/src/lib.rs")
    }

    /// Gives the library's files the names that they have in the prebuilt `std`.
    pub fn remap_rust_src(&self) -> String {
        format!(
            "--remap-path-prefix={}=/rustc/{}",
            self.rust_src().display(),
            self.commit
        )
    }

    /// The name under which rustup manages this toolchain, if it does.
    pub fn rustup_name(&self) -> Option<String> {
        let is_managed = self.sysroot.parent()?.ends_with("toolchains");
        let name = self.sysroot.file_name()?;
        is_managed.then(|| name.to_string_lossy().into_owned())
    }

    pub fn how_to_add_rust_src(&self) -> String {
        match self.rustup_name() {
            Some(name) => format!("run `rustup component add rust-src --toolchain {name}`"),
            None => format!(
                "install the package `rust-src` {} from where you got rustc, so that {} exists",
                self.rustc,
                self.rust_src().display()
            ),
        }
    }

    pub fn ensure_rust_src(&self, is_offline: bool) -> Result<()> {
        if !self.core_source().exists()
            && !is_offline
            && let Some(name) = self.rustup_name()
        {
            let shell = Shell::new()?;
            let adding = cmd!(shell, "rustup component add rust-src --toolchain {name}");
            let outcome = adding.ignore_stdout().run();
            if let Err(error) = outcome {
                crate::output::note(error);
            }
        }
        if !self.core_source().exists() {
            bail!(
                "GPU code needs the source of `core`, which rustc {} lacks: {}",
                self.rustc,
                self.how_to_add_rust_src()
            );
        }
        Ok(())
    }
}

fn named_compiler(folder: &Path) -> PathBuf {
    if let Some(name) = std::env::var_os("RUSTC")
        && !name.is_empty()
    {
        return environment::program(name.as_ref());
    }
    let configured = Settings::load(folder).program(&["build", "rustc"]);
    configured.unwrap_or("rustc".into())
}

/// Every word of rustc's lists of GPUs. A compiler without one of the back ends just knows none of its processors.
fn processors_of(shell: &Shell, rustc: &Path) -> Result<HashSet<String>> {
    let mut processors = HashSet::new();
    for triple in vendors::rustc_triples() {
        let asking = cmd!(shell, "{rustc} --print target-cpus --target {triple}");
        let output = asking.ignore_status().output()?;
        let listed = String::from_utf8_lossy(&output.stdout);
        processors.extend(listed.split_whitespace().map(String::from));
    }
    Ok(processors)
}
