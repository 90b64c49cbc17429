//! The library's entry point.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::options::Options;
use crate::project::Project;
use crate::verbs::dist::Wanted;
use crate::{Error, build_script, device, verbs};

/// A build of the project whose `targets.toml` is in the working directory or above it.
///
/// Set its options, then call [`dist`](Self::dist), [`bundle`](Self::bundle) or [`build_script`](Self::build_script).
/// Those check the options, and may be called many times.
///
/// # Examples
///
/// A release of one program for Windows, with code for two GPUs:
///
/// ```no_run
/// use cargo_fatbin::Builder;
///
/// let builder = Builder::new()
///     .offload_arch("gfx1100, sm_75")
///     .target("x86_64-pc-windows-gnu")
///     .bin("viewer");
/// let program = builder.dist("dist")?;
/// println!("wrote {}", program.display());
/// # Ok::<(), cargo_fatbin::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    options: Options,
    wanted: Wanted,
}

impl Builder {
    /// With the defaults of `cargo fatbin dist`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads this file in place of `targets.toml`.
    pub fn config(mut self, file: impl Into<PathBuf>) -> Self {
        self.options.selection.config = Some(file.into());
        self
    }

    /// Builds these targets, such as `"gfx1100, sm_75"`, in place of the file's list. Calls add up.
    pub fn offload_arch(mut self, list: impl Into<String>) -> Self {
        self.options.selection.offload_arch.push(list.into());
        self
    }

    /// Turns on these cargo features of the host or of the kernel crate. Calls add up.
    pub fn features(mut self, list: impl Into<String>) -> Self {
        self.options.features.push(list.into());
        self
    }

    /// As cargo's `--locked`.
    pub fn locked(mut self, locked: bool) -> Self {
        self.options.locked = locked;
        self
    }

    /// As cargo's `--offline`.
    pub fn offline(mut self, offline: bool) -> Self {
        self.options.offline = offline;
        self
    }

    /// Puts line tables in the GPU code, for profilers and debuggers.
    pub fn line_tables(mut self, line_tables: bool) -> Self {
        self.options.line_tables = line_tables;
        self
    }

    /// Has [`dist`](Self::dist) build for this host, such as `"x86_64-pc-windows-gnu"`, in place of the file's list.
    /// Calls add up.
    pub fn target(mut self, triple: impl Into<String>) -> Self {
        self.wanted.hosts.push(triple.into());
        self
    }

    /// Has [`dist`](Self::dist) ship this program, in place of all programs and libraries. Calls add up.
    pub fn bin(mut self, name: impl Into<String>) -> Self {
        self.wanted.programs.push(name.into());
        self
    }

    /// Has [`dist`](Self::dist) ship the `cdylib` or `staticlib`, and only the programs that are named.
    pub fn lib(mut self, lib: bool) -> Self {
        self.wanted.library = lib;
        self
    }

    /// Does what `cargo fatbin dist --out` does, and gives the path of the first host's main program or library.
    ///
    /// # Errors
    ///
    /// It fails where [`bundle`](Self::bundle) does, and then writes nothing to `out`. The same holds if this machine
    /// lacks the tools for a host, or if the host does not compile or does not embed the GPU code. It fails too if
    /// `out` cannot be written, or if that would replace a file that fatbin did not write.
    pub fn dist(&self, out: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let written = verbs::dist::write(&self.options, &self.wanted, Some(out.as_ref()));
        let first = written.map_err(Error)?.swap_remove(0);
        Ok(first.executable)
    }

    /// Builds the GPU code alone, as a bundle for `fatbin::Kernels::from_bytes`.
    ///
    /// # Errors
    ///
    /// - `targets.toml` is missing or wrong, or a target is unknown.
    /// - rustc is too old, or lacks the source of `core` or a target's processor.
    /// - The kernel crate does not compile, has no kernel, or does what a GPU cannot.
    /// - A source changes during the build.
    pub fn bundle(&self) -> Result<Vec<u8>, Error> {
        self.build_bundle().map_err(Error)
    }

    /// Builds the GPU code for `fatbin::embedded!`, and tells cargo when to do so again. Call it from the `build.rs` of
    /// a program or a library.
    ///
    /// It builds nothing where `cargo fatbin` has made this package's code already, or `FATBIN_BUNDLE` names a bundle.
    ///
    /// # Errors
    ///
    /// It fails outside a build script, if the GPU code cannot be built (see [`bundle`](Self::bundle)), and if a
    /// source has changed in a way that cargo would miss.
    pub fn build_script(&self) -> Result<(), Error> {
        build_script::run(self.options.clone()).map_err(Error)
    }

    fn build_bundle(&self) -> Result<Vec<u8>> {
        let (config, project) = Project::open(&self.options)?;
        let built = device::build(&project, &config.targets)?;
        built.inputs.ensure_unchanged()?;
        built.bundle()
    }
}
