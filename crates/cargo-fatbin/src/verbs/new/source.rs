//! Where a new project finds the libraries. They are not published, so never by name alone.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::kind::Libraries;

pub enum Source {
    Git {
        url: String,
        commit: Option<String>,
    },
    /// A checkout, or a folder with the libraries in it, as they are or as unpacked packages.
    Folder(PathBuf),
}

impl Source {
    pub fn parse(text: &str) -> Self {
        if text.contains("://") {
            Self::Git {
                url: text.into(),
                commit: None,
            }
        } else {
            Self::Folder(text.into())
        }
    }

    pub fn of_this_tool() -> Result<Self> {
        let tool = std::env::current_exe()?;
        let installed = installed_packages(&tool).unwrap_or_default();
        if let Some(source) = installed
            .iter()
            .find_map(|package| Self::of_install(package))
        {
            return Ok(source);
        }
        Ok(Self::Folder(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(".."),
        ))
    }

    /// If `package` is this tool, from git: `cargo-fatbin 0.1.0 (git+URL?query#commit)`.
    fn of_install(package: &str) -> Option<Self> {
        let rest = package.strip_prefix("cargo-fatbin ")?;
        let (_, source) = rest.split_once("(git+")?;
        let (address, commit) = source.strip_suffix(')')?.rsplit_once('#')?;
        let url = address.split('?').next()?;
        Some(Self::Git {
            url: url.into(),
            commit: Some(commit.into()),
        })
    }

    /// The lines of the workspace's manifest.
    pub fn dependencies(&self, libraries: &Libraries) -> Result<String> {
        // Unpacked packages name each other by version, as if they came from a registry.
        let mut patches = String::new();
        if self.is_packaged()? {
            patches += "\n[patch.crates-io]\n";
            patches += &self.lines_for(libraries.indirect)?;
        }
        let text = self.lines_for(libraries.direct)? + &patches;
        Ok(text.trim_end().into())
    }

    fn is_packaged(&self) -> Result<bool> {
        let Self::Folder(folder) = self else {
            return Ok(false);
        };
        let library = find_library(folder, "fatbin")?;
        Ok(Path::new(&library).join("Cargo.toml.orig").exists())
    }

    fn lines_for(&self, libraries: &[&str]) -> Result<String> {
        let quote = |text: &str| toml::Value::from(text).to_string();
        let mut lines = String::new();
        for library in libraries {
            let keys = match self {
                Self::Git { url, commit } => match commit {
                    Some(commit) => format!("git = {}, rev = {}", quote(url), quote(commit)),
                    None => format!("git = {}", quote(url)),
                },
                Self::Folder(folder) => {
                    let path = find_library(folder, library)?;
                    format!("path = {}", quote(&path))
                }
            };
            lines += &format!("{library} = {{ {keys} }}\n");
        }
        Ok(lines)
    }
}

/// What `cargo install` has listed beside the `bin` folder that holds `tool`.
fn installed_packages(tool: &Path) -> Option<Vec<String>> {
    let root = tool.parent()?.parent()?;
    let text = fs::read_to_string(root.join(".crates.toml")).ok()?;
    let record: toml::Table = text.parse().ok()?;
    let packages = record.get("v1")?.as_table()?;
    Some(packages.keys().cloned().collect())
}

fn find_library(folder: &Path, library: &str) -> Result<String> {
    let places = [
        format!("crates/{library}"),
        format!("{library}-{}", env!("CARGO_PKG_VERSION")),
        library.into(),
    ];
    let found = places
        .iter()
        .filter_map(|place| folder.join(place).canonicalize().ok())
        .find(|place| place.join("Cargo.toml").exists());
    let Some(path) = found.as_deref().and_then(Path::to_str) else {
        bail!(
            "the library `{library}` is not in {}: pass --fatbin with fatbin's git URL or a checkout of it",
            folder.display()
        );
    };
    Ok(path.to_owned())
}
