use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use fatbin_format::processor::AMD;

use crate::files;
use crate::output::{join, note};

/// The manifests are not named Cargo.toml, or `cargo package` would leave their folders out.
const TEMPLATES: [(&str, &str); 7] = [
    ("Cargo.toml", include_str!("../../templates/workspace.toml")),
    ("targets.toml", include_str!("../../templates/targets.toml")),
    ("gpu/Cargo.toml", include_str!("../../templates/gpu.toml")),
    ("gpu/src/lib.rs", include_str!("../../templates/gpu.rs")),
    ("cpu/Cargo.toml", include_str!("../../templates/cpu.toml")),
    ("cpu/src/main.rs", include_str!("../../templates/cpu.rs")),
    (".gitignore", "/target\n/dist\n"),
];
const LIBRARIES: [&str; 4] = ["fatbin", "fatbin-device", "fatbin-format", "fatbin-macros"];
/// Cargo or rustc would refuse these, or mistake them for something else.
const RESERVED: [&str; 10] =
    ["alloc", "build", "core", "crate", "deps", "examples", "incremental", "self", "std", "super"];

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A folder that is new or empty; the program is named after it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A git URL or a folder to take fatbin's libraries from [default: where this tool came from]
    #[arg(long, value_name = "SOURCE")]
    fatbin: Option<String>,
}

pub fn run(Arguments { folder, fatbin }: Arguments) -> Result<ExitCode> {
    let is_empty = fs::read_dir(&folder).map_or(!folder.exists(), |mut entries| {
        entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"))
    });
    ensure!(is_empty, "{} exists and is not an empty folder: choose a new one", folder.display());
    let name = program_name(&folder)?;
    let source = fatbin.map_or_else(Source::of_this_tool, |source| Ok(Source::parse(&source)))?;
    let families =
        AMD.chunk_by(|a, b| a.name.get(..4) == b.name.get(..4) && a.name.len().min(8) == b.name.len().min(8));
    let rows = families
        .flat_map(|family| family.chunks(6))
        .map(|row| join(row.iter().map(|amd| format!("\"{}\",", amd.name)), " "));
    // The user's own text goes in last, so that nothing in it is taken for a placeholder.
    let values = [
        ("@AMD@", join(rows, "\n  ")),
        ("@NAME@", name.clone()),
        ("my_kernels", format!("{}_gpu", name.replace('-', "_"))),
        ("@FATBIN@", source.dependencies()?),
    ];
    for (file, template) in TEMPLATES {
        let text =
            values.iter().fold(template.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value));
        files::replace(&folder.join(file), text.as_bytes())?;
    }
    note(format_args!("created {}: there, run `cargo fatbin dist`, then `dist/{name}`", folder.display()));
    Ok(ExitCode::SUCCESS)
}

fn program_name(folder: &Path) -> Result<String> {
    let folder = std::path::absolute(folder)?;
    let text = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = join(text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()), "-");
    let is_taken = RESERVED.contains(&name.as_str()) || LIBRARIES.contains(&name.as_str());
    if is_taken || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        bail!(
            "a program cannot be named {text:?}: choose a folder whose name begins with a letter and is not one of cargo's or fatbin's own"
        );
    }
    Ok(name)
}

/// Where a new project finds the libraries. They are not published, so never by name alone.
enum Source {
    Git {
        url: String,
        commit: Option<String>,
    },
    /// A checkout, or a folder with the libraries in it, as they are or as unpacked packages.
    Folder(PathBuf),
}

impl Source {
    fn parse(text: &str) -> Self {
        if text.contains("://") { Self::Git { url: text.into(), commit: None } } else { Self::Folder(text.into()) }
    }

    fn of_this_tool() -> Result<Self> {
        // `cargo install` lists each source beside `bin`, as "cargo-fatbin 0.1.0 (git+URL?query#commit)".
        let record = std::env::current_exe()?.parent().and_then(Path::parent).map(|root| root.join(".crates.toml"));
        let record: toml::Table =
            record.and_then(|file| fs::read_to_string(file).ok()?.parse().ok()).unwrap_or_default();
        let packages = record.get("v1").and_then(toml::Value::as_table).into_iter().flat_map(|table| table.keys());
        let from_git = packages.filter(|package| package.starts_with("cargo-fatbin ")).find_map(|package| {
            let (url, commit) = package.split_once("(git+")?.1.strip_suffix(')')?.rsplit_once('#')?;
            Some(Self::Git { url: url.split('?').next()?.into(), commit: Some(commit.into()) })
        });
        Ok(from_git.unwrap_or(Self::Folder(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))))
    }

    fn dependencies(&self) -> Result<String> {
        let line = |library: &str| -> Result<String> {
            let quote = |text: &str| toml::Value::from(text).to_string();
            let keys = match self {
                Self::Git { url, commit: None } => format!("git = {}", quote(url)),
                Self::Git { url, commit: Some(commit) } => format!("git = {}, rev = {}", quote(url), quote(commit)),
                Self::Folder(folder) => format!("path = {}", quote(&find_library(folder, library)?)),
            };
            Ok(format!("{library} = {{ {keys} }}\n"))
        };
        let lines = LIBRARIES.map(line).into_iter().collect::<Result<Vec<_>>>()?;
        // Unpacked packages name each other by version, as if they came from a registry.
        let is_packaged = matches!(self, Self::Folder(folder) if Path::new(&find_library(folder, "fatbin")?).join("Cargo.toml.orig").exists());
        let patches = if is_packaged { format!("\n[patch.crates-io]\n{}", lines[1..].concat()) } else { String::new() };
        Ok((lines[..2].concat() + &patches).trim_end().into())
    }
}

fn find_library(folder: &Path, library: &str) -> Result<String> {
    let places = [format!("crates/{library}"), format!("{library}-{}", env!("CARGO_PKG_VERSION")), library.into()];
    let found = places
        .iter()
        .filter_map(|place| folder.join(place).canonicalize().ok())
        .find(|place| place.join("Cargo.toml").exists());
    found.and_then(|place| place.into_os_string().into_string().ok()).with_context(|| {
        format!(
            "the library `{library}` is not in {}: pass --fatbin with fatbin's git URL or a checkout of it",
            folder.display()
        )
    })
}
