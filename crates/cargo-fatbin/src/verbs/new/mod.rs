//! `new`: a working project, from the templates.

mod kind;
mod source;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use fatbin_format::processor::{AMD, AmdProcessor};
use kind::Kind;
use source::Source;

use crate::files;
use crate::output::{join, note};

/// Cargo or rustc would refuse these, or mistake them for something else.
const RESERVED: [&str; 10] = [
    "alloc",
    "build",
    "core",
    "crate",
    "deps",
    "examples",
    "incremental",
    "self",
    "std",
    "super",
];

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A folder that is new or empty; the program is named after it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A git URL or a folder to take fatbin's libraries from [default: where this tool came from]
    #[arg(long, value_name = "SOURCE")]
    fatbin: Option<String>,
    /// Make a Python package, for `maturin build`, in place of a program
    #[arg(long)]
    python: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments {
        folder,
        fatbin,
        python,
    } = arguments;
    let kind = if python { Kind::Python } else { Kind::Program };
    ensure!(
        is_new_or_empty(&folder),
        "{} exists and is not an empty folder: choose a new one",
        folder.display()
    );
    let name = program_name(&folder, kind)?;
    let module = name.replace('-', "_");
    let source = match fatbin {
        Some(named) => Source::parse(&named),
        None => Source::of_this_tool()?,
    };
    // The user's own text goes in last, so that nothing in it is taken for a placeholder.
    let values = [
        ("@AMD@", amd_rows().join("\n  ")),
        ("@NAME@", name.clone()),
        ("@MODULE@", module.clone()),
        ("my_kernels", format!("{module}_gpu")),
        ("@FATBIN@", source.dependencies(&kind.libraries())?),
    ];
    for (file, template) in kind.templates() {
        let mut text = template.to_owned();
        for (placeholder, value) in &values {
            text = text.replace(placeholder, value);
        }
        let path = folder.join(file.replace("@MODULE@", &module));
        files::replace(&path, text.as_bytes())?;
    }
    note(format_args!(
        "created {}: there, run {}",
        folder.display(),
        kind.first_steps(&name)
    ));
    Ok(ExitCode::SUCCESS)
}

/// A repository with no files counts as empty.
fn is_new_or_empty(folder: &Path) -> bool {
    let Ok(mut entries) = fs::read_dir(folder) else {
        return !folder.exists();
    };
    entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"))
}

/// All AMD's targets, as lines of a TOML array. Names that begin alike and are about as long share a line.
fn amd_rows() -> Vec<String> {
    const MAX_PER_ROW: usize = 6;
    // The generics' names differ in length, and all have more letters than this.
    const LONG: usize = 8;
    let group_of = |amd: &AmdProcessor| (amd.name.get(..4), amd.name.len().min(LONG));
    let mut rows = Vec::new();
    for group in AMD.chunk_by(|one, next| group_of(one) == group_of(next)) {
        for row in group.chunks(MAX_PER_ROW) {
            let entries = row.iter().map(|amd| format!("\"{}\",", amd.name));
            rows.push(join(entries, " "));
        }
    }
    rows
}

fn program_name(folder: &Path, kind: Kind) -> Result<String> {
    let folder = std::path::absolute(folder)?;
    let text = folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = join(words.filter(|word| !word.is_empty()), "-");
    let is_taken = RESERVED.contains(&name.as_str()) || kind.is_taken(&name);
    if is_taken || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        bail!(
            "a program cannot be named {text:?}: choose a folder whose name begins with a letter and is not a word of cargo's, fatbin's or Python's own"
        );
    }
    Ok(name)
}
