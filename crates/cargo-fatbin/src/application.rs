//! Which application a library's build script is run for. Cargo does not say.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use fatbin_codegen::Target;
use serde::{Deserialize, Serialize};
use toml::Table;

/// Holds a [`Release`], as JSON.
pub const RELEASE_VARIABLE: &str = "FATBIN_RELEASE";
/// The user's word on it, where neither cargo's process nor `OUT_DIR` leads there.
pub const APPLICATION_VARIABLE: &str = "FATBIN_APPLICATION";

/// What `cargo fatbin` tells the build scripts of the program that it builds.
#[derive(Serialize, Deserialize)]
pub struct Release {
    pub workspace: PathBuf,
    /// The folders of the program's own crates.
    pub host: PathBuf,
    pub kernels: Option<PathBuf>,
    pub targets: Vec<Target>,
    pub line_tables: bool,
}

impl Release {
    pub fn from_environment() -> Result<Option<Self>> {
        let Ok(json) = env::var(RELEASE_VARIABLE) else {
            return Ok(None);
        };
        let remedy = "install the `cargo fatbin` of the release that this library depends on";
        serde_json::from_str(&json)
            .with_context(|| format!("{RELEASE_VARIABLE} cannot be read: {remedy}"))
    }
}

/// The root of the workspace that cargo is building, which has locked the package of this script.
pub fn workspace(out: &Path) -> Option<PathBuf> {
    let named = env::var_os(APPLICATION_VARIABLE).map(PathBuf::from);
    let signs = [named, folder_of_cargo(), Some(out.to_owned())];
    let folders = signs.iter().flatten().flat_map(|sign| sign.ancestors());
    let mut roots = folders.filter(|folder| locks_this_package(&folder.join("Cargo.lock")));
    roots.next()?.canonicalize().ok()
}

/// Where the nearest cargo among our ancestors looks for its manifest.
fn folder_of_cargo() -> Option<PathBuf> {
    let process = nearest_cargo()?;
    let command = fs::read(process.join("cmdline")).ok()?;
    let command = String::from_utf8_lossy(&command);
    let flags = ["--manifest-path", "--path"];
    let named = flags.iter().find_map(|flag| value_of(flag, &command));
    let working_folder = fs::read_link(process.join("cwd")).ok()?;
    Some(working_folder.join(named.unwrap_or_default()))
}

/// Its folder in [`/proc`](https://man7.org/linux/man-pages/man5/proc.5.html).
fn nearest_cargo() -> Option<PathBuf> {
    let mut process = Path::new("/proc").join(std::os::unix::process::parent_id().to_string());
    loop {
        let name = fs::read_to_string(process.join("comm")).ok()?;
        if name.trim() == "cargo" {
            return Some(process);
        }
        let status = fs::read_to_string(process.join("status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        process.set_file_name(parent.trim());
    }
}

/// In `command`, a zero ends each argument.
fn value_of<'a>(flag: &str, command: &'a str) -> Option<&'a str> {
    let (_, after_flag) = command.split_once(&format!("\0{flag}"))?;
    // Either `=` or a zero follows the flag.
    let rest = after_flag.get(1..)?;
    rest.split('\0').next()
}

fn locks_this_package(lock_file: &Path) -> bool {
    let text = fs::read_to_string(lock_file).unwrap_or_default();
    let lock: Table = text.parse().unwrap_or_default();
    let name = env::var("CARGO_PKG_NAME").ok();
    let version = env::var("CARGO_PKG_VERSION").ok();
    let is_this = |package: &toml::Value| {
        let field = |key| package.get(key).and_then(toml::Value::as_str);
        field("name") == name.as_deref() && field("version") == version.as_deref()
    };
    let packages = lock.get("package").and_then(toml::Value::as_array);
    packages.is_some_and(|packages| packages.iter().any(is_this))
}
