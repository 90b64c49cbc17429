//! The files that the command line names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fatbin::Kernels;
use indicatif::{ProgressBar, ProgressStyle};

/// Less than this is read before anyone would look for a bar.
const QUIET_BYTES: u64 = 64 << 20;
const MAX_CODE_BYTES: u64 = 1 << 30;

/// A grid's file or stdin, which shows its progress on a terminal.
pub struct Input {
    pub name: String,
    pub size: Option<u64>,
    reader: Box<dyn Read + Send>,
    bytes_read: u64,
    bar: Option<ProgressBar>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::new("stdin".into(), None, Box::new(io::stdin())));
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let size = match file.metadata() {
            Ok(metadata) if metadata.is_file() => Some(metadata.len()),
            _ => None,
        };
        Ok(Self::new(name, size, Box::new(file)))
    }

    fn new(name: String, size: Option<u64>, reader: Box<dyn Read + Send>) -> Self {
        Self {
            name,
            size,
            reader,
            bytes_read: 0,
            bar: None,
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.bytes_read += count as u64;
        if self.bytes_read > QUIET_BYTES {
            let bar = self.bar.get_or_insert_with(|| new_bar(self.size));
            bar.set_position(self.bytes_read);
        }
        Ok(count)
    }
}

fn new_bar(size: Option<u64>) -> ProgressBar {
    let (bar, template) = match size {
        Some(size) => (
            ProgressBar::new(size),
            "reading {bar:30} {bytes}/{total_bytes}",
        ),
        None => (ProgressBar::no_length(), "reading {bytes}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("a valid template"))
}

pub fn read_code(path: &Path) -> Result<Kernels> {
    let read = || {
        let file = std::fs::metadata(path)?;
        ensure!(
            file.is_file() && file.len() <= MAX_CODE_BYTES,
            "it is not a regular file of at most 1 GiB"
        );
        Ok(Kernels::from_bytes(std::fs::read(path)?)?)
    };
    read().with_context(|| format!("--code-object {}", path.display()))
}
