//! `core` for the GPUs, built once per toolchain and kept for all projects.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatbin_format::Vendor;
use xshell::{Shell, cmd};

use crate::files::{self, Lock};
use crate::output::progress;
use crate::project::Project;
use crate::toolchain::Toolchain;

const BITCODE: &str = "core.bc";
const PRODUCTS: [&str; 3] = ["libcore.rlib", "libcompiler_builtins.rlib", BITCODE];

/// rustc insists on this crate. Both back ends expand its arithmetic in place, and a call that they do
/// leave behind is caught as an undefined symbol.
const EMPTY_BUILTINS: &str =
    "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_builtins]\n#![no_std]\n";

pub fn cache_folder() -> Result<PathBuf> {
    let cache = folder_in("FATBIN_CACHE_DIR").or_else(usual_cache_folder);
    let cache = cache.context("there is no home folder for the cache: set FATBIN_CACHE_DIR")?;
    Ok(std::path::absolute(cache)?)
}

fn usual_cache_folder() -> Option<PathBuf> {
    let user_cache = match folder_in("XDG_CACHE_HOME") {
        Some(folder) => folder,
        None => std::env::home_dir()?.join(".cache"),
    };
    Some(user_cache.join("fatbin"))
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable)?;
    (!path.is_empty()).then(|| path.into())
}

/// Where one vendor's `core` is, or will be.
pub struct Sysroot {
    pub vendor: Vendor,
    pub folder: PathBuf,
    flags: Vec<String>,
}

pub fn build_missing(project: &Project, sysroots: &[Sysroot]) -> Result<()> {
    let missing: Vec<_> = sysroots.iter().filter(|one| !one.is_whole()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let toolchain = &project.toolchain;
    let message = format!(
        "compiling `core` for GPUs, once for each oldest target with rustc {}",
        toolchain.rustc
    );
    let bar = progress(message, missing.len());
    let outcomes = project.jobs.map(missing, |sysroot| {
        sysroot.build(toolchain)?;
        bar.inc(1);
        Ok(())
    });
    outcomes.into_iter().collect()
}

impl Sysroot {
    /// `flags` are those of every crate of this vendor.
    pub fn new(project: &Project, vendor: Vendor, mut flags: Vec<String>) -> Result<Self> {
        let own_flags = [
            "--edition=2024",
            "--crate-type=rlib",
            "--emit=link",
            "--cap-lints=allow",
            "-Zforce-unstable-if-unmarked",
            "--target",
            vendor.triple(),
        ];
        flags.extend(own_flags.map(String::from));
        let toolchain = &project.toolchain;
        let recipe = format!("{} {flags:?} {EMPTY_BUILTINS}", toolchain.identity());
        let hash = files::sha256(recipe);
        let name = format!(
            "core-{}-{}-{}",
            toolchain.rustc,
            vendor.triple(),
            &hash[..16]
        );
        let folder = cache_folder()?.join(name);
        Ok(Self {
            vendor,
            folder,
            flags,
        })
    }

    pub fn bitcode_of_core(&self) -> PathBuf {
        self.libraries_in(&self.folder).join(BITCODE)
    }

    fn libraries_in(&self, sysroot: &Path) -> PathBuf {
        let triple = self.vendor.triple();
        sysroot.join("lib/rustlib").join(triple).join("lib")
    }

    /// The products' sizes and times. It is saved last, so anything that cut or touched them shows.
    fn stamp(&self) -> Option<String> {
        let mut stamp = String::new();
        for name in PRODUCTS {
            let file = fs::metadata(self.libraries_in(&self.folder).join(name)).ok()?;
            stamp += &format!("{} {:?}\n", file.len(), file.modified().ok());
        }
        Some(stamp)
    }

    fn is_whole(&self) -> bool {
        let saved = fs::read_to_string(self.folder.join("stamp")).ok();
        saved.is_some() && saved == self.stamp()
    }

    fn build(&self, toolchain: &Toolchain) -> Result<()> {
        let _lock = Lock::folder(&self.folder)?;
        if self.is_whole() {
            return Ok(());
        }
        // The compiler of a build that was killed may still be writing, so this one works elsewhere.
        let unfinished = self.folder.join("unfinished");
        let _ = fs::remove_dir_all(&unfinished);
        files::create_folder(&unfinished)?;
        let staging = tempfile::tempdir_in(unfinished)?;
        let staging = staging.path();
        fs::write(staging.join("builtins.rs"), EMPTY_BUILTINS)?;
        self.compile(toolchain, "core", &toolchain.core_source(), staging)?;
        self.compile(
            toolchain,
            "compiler_builtins",
            Path::new("builtins.rs"),
            staging,
        )?;

        let destination = self.libraries_in(&self.folder);
        files::create_folder(&destination)?;
        for name in PRODUCTS {
            fs::rename(
                self.libraries_in(staging).join(name),
                destination.join(name),
            )?;
        }
        let stamp = self.stamp().unwrap_or_default();
        files::replace(&self.folder.join("stamp"), stamp.as_bytes())
    }

    fn compile(
        &self,
        toolchain: &Toolchain,
        name: &str,
        source: &Path,
        sysroot: &Path,
    ) -> Result<()> {
        let shell = Shell::new()?;
        shell.change_dir(sysroot);
        shell.set_var("RUSTC_BOOTSTRAP", "1");
        let rustc = &toolchain.program;
        let out = self.libraries_in(sysroot);
        let output = cmd!(
            shell,
            "{rustc} {source} --crate-name {name} --sysroot {sysroot} --out-dir {out}"
        )
        .args(&self.flags)
        .arg(toolchain.remap_rust_src())
        .arg(format!("--remap-path-prefix={}=", sysroot.display()))
        .ignore_status()
        .output()?;
        ensure!(
            output.status.success(),
            "rustc {} cannot build `{name}` for {}: check the free disk space; if this Rust is \
             newer than this fatbin, update fatbin\n{}",
            toolchain.rustc,
            self.vendor.triple(),
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }
}
