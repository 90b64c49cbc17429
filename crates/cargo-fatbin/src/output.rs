//! Results go to stdout, and all else to stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

pub fn note(text: impl Display) {
    // With stderr gone there is nobody to tell.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn warn(text: impl Display) {
    match crate::environment::script_folder() {
        // Cargo hides all else that a build script says.
        Some(_) => println!("cargo::warning={text}"),
        None => note(format_args!("warning: {text}")),
    }
}

pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{}", text.to_string().trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Style {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Style {
    pub fn print(self, listing: &(impl Display + Serialize)) -> Result<()> {
        if self.json {
            print(serde_json::to_string_pretty(listing)?)
        } else {
            print(listing)
        }
    }

    /// The JSON of several is an array.
    pub fn print_each(self, listings: &[impl Display + Serialize]) -> Result<()> {
        match listings {
            [only] => self.print(only),
            _ if self.json => print(serde_json::to_string_pretty(listings)?),
            _ => print(join(listings, "\n\n")),
        }
    }
}

pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}

/// Left-aligned columns.
pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut all_rows = vec![heading.map(String::from)];
    all_rows.extend(rows);
    let mut widths = [0; N];
    for row in &all_rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.len().max(*width);
        }
    }

    let pad = |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width - cell.len());
    let mut lines = Vec::new();
    for row in &all_rows {
        let line = join(row.iter().zip(widths).map(pad), "  ");
        lines.push(line.trim_end().to_owned());
    }
    lines.join("\n")
}

/// A bar on a terminal, which goes away when it is dropped, and one line elsewhere.
pub fn progress(task: String, steps: usize) -> ProgressBar {
    let template = if steps > 1 {
        "{msg} {bar:30} {pos}/{len} {elapsed}"
    } else {
        "{msg} {spinner} {elapsed}"
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style)
        .with_message(task.clone());
    if bar.is_hidden() {
        note(task);
    } else {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
