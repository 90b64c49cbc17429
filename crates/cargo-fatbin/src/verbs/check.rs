//! The errors of the GPU build, for a terminal or for an editor.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use crate::device::{self, Refusal};
use crate::inputs::entries_of;
use crate::options::{MessageFormat, Options};
use crate::output::print;
use crate::project::Project;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// How to show errors and warnings
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    message_format: MessageFormat,
    #[command(flatten)]
    options: Options,
}

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    arguments.options.message_format = arguments.message_format;
    let (config, project) = Project::open(&arguments.options)?;
    let outcome = device::check(&project, &config.targets);
    if arguments.message_format != MessageFormat::Human {
        if let Err(error) = &outcome
            && let Some(refusal) = error.downcast_ref()
        {
            print(as_compiler_message(&project, refusal))?;
        }
        print(json!({ "reason": "build-finished", "success": outcome.is_ok() }))?;
    }
    outcome.map(|()| ExitCode::SUCCESS)
}

/// See <https://doc.rust-lang.org/cargo/reference/external-tools.html#compiler-messages>.
fn as_compiler_message(project: &Project, refusal: &Refusal) -> Value {
    let package = &project.kernels;
    let library = package.targets.iter().find(|target| !target.is_bin());
    let root = library.map_or(&package.manifest_path, |target| &target.src_path);
    let sources = sources_in(root.with_file_name("").as_std_path());
    let definition = refusal.kernels.iter().find_map(|kernel| {
        let (path, _) = kernel.split_once('<').unwrap_or((kernel, ""));
        let function = path.rsplit("::").next()?;
        sources
            .iter()
            .find_map(|file| definition_in(file, function))
    });
    // An editor shows no message that has no place.
    let span = definition.unwrap_or_else(|| span(root.as_std_path(), "", 0, 0));
    json!({
        "reason": "compiler-message",
        "package_id": package.id,
        "manifest_path": package.manifest_path,
        "target": library,
        "message": {
            "$message_type": "diagnostic",
            "level": "error",
            "code": null,
            "message": refusal.to_string(),
            "rendered": format!("error: {refusal}\n"),
            "spans": [span],
            "children": [],
        },
    })
}

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for entry in entries_of(folder) {
        if entry.is_dir() && !entry.is_symlink() {
            sources.extend(sources_in(&entry));
        } else if entry.extension() == Some("rs".as_ref()) {
            sources.push(entry);
        }
    }
    sources
}

/// Where `file` has the name of `fn function`.
fn definition_in(file: &Path, function: &str) -> Option<Value> {
    const KEYWORD: &str = "fn ";
    let text = fs::read_to_string(file).ok()?;
    let mut names = text
        .match_indices(KEYWORD)
        .map(|(at, _)| at + KEYWORD.len());
    let start = names.find(|&start| {
        let rest = text[start..].strip_prefix(function);
        rest.is_some_and(|rest| rest.starts_with(['(', '<']))
    })?;
    Some(span(file, &text, start, start + function.len()))
}

/// Of the bytes from `start` to `end`, which are in one line of `text`.
fn span(file: &Path, text: &str, start: usize, end: usize) -> Value {
    let line = text[..start].matches('\n').count() + 1;
    let column_of = |offset| {
        let start_of_line = text[..offset].rsplit('\n').next().unwrap_or_default();
        start_of_line.chars().count() + 1
    };
    json!({
        "file_name": file.to_string_lossy(),
        "byte_start": start,
        "byte_end": end,
        "line_start": line,
        "line_end": line,
        "column_start": column_of(start),
        "column_end": column_of(end),
        "is_primary": true,
        "text": [],
        "label": null,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
