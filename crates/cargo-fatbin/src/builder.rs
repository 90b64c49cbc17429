//! The library's entry point.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::options::Options;
use crate::project::Project;
use crate::{Error, device, host, verbs};

/// A build of the project whose `targets.toml` is in the working directory or above it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder(Options);

impl Builder {
    /// With the defaults of `cargo fatbin dist`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads this file in place of `targets.toml`.
    pub fn config(mut self, file: impl Into<PathBuf>) -> Self {
        self.0.selection.config = Some(file.into());
        self
    }

    /// Builds these targets, such as `"gfx1100, sm_75"`, in place of the file's list. Calls add up.
    pub fn offload_arch(mut self, list: impl Into<String>) -> Self {
        self.0.selection.offload_arch.push(list.into());
        self
    }

    /// Turns on these cargo features of the host or of the kernel crate. Calls add up.
    pub fn features(mut self, list: impl Into<String>) -> Self {
        self.0.features.push(list.into());
        self
    }

    /// As cargo's `--locked`.
    pub fn locked(mut self, locked: bool) -> Self {
        self.0.locked = locked;
        self
    }

    /// As cargo's `--offline`.
    pub fn offline(mut self, offline: bool) -> Self {
        self.0.offline = offline;
        self
    }

    /// Puts line tables in the GPU code, for profilers and debuggers.
    pub fn line_tables(mut self, line_tables: bool) -> Self {
        self.0.line_tables = line_tables;
        self
    }

    /// Does what `cargo fatbin dist --out` does, and gives the executable's path.
    pub fn dist(&self, out: impl AsRef<Path>) -> Result<PathBuf, Error> {
        verbs::dist::write(&self.0, Some(out.as_ref()))
            .map(|written| written.executable)
            .map_err(Error)
    }

    /// Builds the GPU code alone, as a bundle for `fatbin::Kernels::from_bytes`.
    pub fn bundle(&self) -> Result<Vec<u8>, Error> {
        self.bundle_and_inputs()
            .map(|(bundle, _)| bundle)
            .map_err(Error)
    }

    /// From the host's `build.rs`: builds the GPU code for `fatbin::embedded!`, and tells cargo when to again.
    pub fn build_script(&self) -> Result<(), Error> {
        self.run_as_build_script().map_err(Error)
    }

    fn bundle_and_inputs(&self) -> Result<(Vec<u8>, Vec<PathBuf>)> {
        let (config, project) = Project::open(&self.0)?;
        let built = device::build(&project, &config.targets)?;
        Ok((
            built.bundle()?,
            built
                .inputs
                .files
                .into_iter()
                .chain(config.paths.file)
                .collect(),
        ))
    }

    fn run_as_build_script(&self) -> Result<()> {
        println!("cargo::rerun-if-env-changed={}", host::BUNDLE_VARIABLE);
        // `cargo fatbin` is building this host, and has the bundle and the lock already.
        if std::env::var_os(host::BUNDLE_VARIABLE).is_some() {
            return Ok(());
        }
        let out = std::env::var_os("OUT_DIR")
            .ok_or_else(|| anyhow::anyhow!("call `build_script` from a build.rs"))?;
        let mut builder = self.clone();
        builder.0.no_default_features = true;
        builder
            .0
            .features
            .extend(std::env::var("CARGO_CFG_FEATURE"));
        let (bundle, inputs) = builder.bundle_and_inputs()?;
        let path = Path::new(&out).join("kernels.hipfb");
        crate::files::replace(&path, &bundle)?;
        println!(
            "cargo::rustc-env={}={}",
            host::BUNDLE_VARIABLE,
            path.display()
        );
        inputs
            .iter()
            .for_each(|input| println!("cargo::rerun-if-changed={}", input.display()));
        Ok(())
    }
}
