//! Builds a crate of Rust kernels for every GPU in `targets.toml`, and embeds the result in one executable.
//!
//! This is `cargo fatbin` as a library. An xtask offers its verbs through [`Command`] and [`DevCommand`],
//! or calls [`Builder`]:
//!
//! ```no_run
//! # fn main() -> Result<(), cargo_fatbin::Error> {
//! let executable = cargo_fatbin::Builder::new().locked(true).dist("dist")?;
//! # Ok(()) }
//! ```
//!
//! With this `build.rs` in the host crate, plain `cargo build` embeds the GPU code:
//!
//! ```no_run
//! # fn main() -> Result<(), cargo_fatbin::Error> {
//! cargo_fatbin::Builder::new().build_script()
//! # }
//! ```

#![deny(unsafe_code)]

// The modules stand in layers, lowest first. Each imports only from its own layer and from earlier
// ones, and never in a circle; `tests/layout.rs` reads the layers from here.

// Helpers, which know nothing of a build.
mod environment;
mod executable;
mod files;
mod gpus;
mod host_target;
mod inputs;
mod output;
mod vendors;
mod verdict;

// The options, and the plan that is made from them.
mod application;
mod cargo;
mod config;
mod jobs;
mod options;
mod project;
mod remap;
mod settings;
mod this_machine;
mod toolchain;
mod tree;

// The steps of a build.
mod device;
mod device_build;
mod device_request;
mod features;
mod freshness;
mod host;
mod manifest;
mod publish;
mod surrogate;
mod units;

// What a user can ask for.
mod build_script;
mod verbs;

// The library's entry point.
mod builder;

pub use builder::Builder;
pub use verbs::{Command, DevCommand};

/// Why a build failed. It displays, and debugs, as the whole message that `cargo fatbin` prints.
///
/// The compiler's own messages are no part of it: they have gone to stderr.
///
/// # Examples
///
/// ```
/// let builder = cargo_fatbin::Builder::new().config("missing.toml");
/// let error = builder.bundle().unwrap_err();
/// assert!(error.to_string().starts_with("cannot read"));
/// ```
#[derive(thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);

// `main` prints an error with `Debug`.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
