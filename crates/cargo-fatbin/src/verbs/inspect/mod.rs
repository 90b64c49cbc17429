//! `inspect`: what a program, a bundle or a code object holds.

mod bundles;
mod extract;
mod listing;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use extract::extract;
use fatbin_format::TargetId;
use fatbin_format::code_object::{self, CodeObject};
use listing::{BundleListing, Entry, Listing};

use crate::files;
use crate::gpus::find_device;
use crate::output::Style;
use crate::verdict::Verdict;

const MAX_FILE_MIB: u64 = 4096;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// An executable or library, a bundle, or one of its objects
    file: PathBuf,
    /// Say whether the file would run on this device: an ID or a product name
    #[arg(long, value_name = "ID")]
    device: Option<String>,
    /// Write each object to this folder
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
    #[command(flatten)]
    style: Style,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let device = arguments.device.as_deref().map(find_device).transpose()?;
    let path = &arguments.file;
    ensure!(
        path.is_file() || !path.exists(),
        "{} is not a regular file",
        path.display()
    );
    let bytes = files::read_limited(path, MAX_FILE_MIB)?;

    // All of it is checked before anything is written.
    let bundles = list(&bytes).with_context(|| format!("cannot inspect {}", path.display()))?;
    if let Some(folder) = &arguments.extract {
        extract(&bytes, bundles.len(), folder)?;
    }

    let Some(device) = device else {
        arguments.style.print(&Listing { bundles })?;
        return Ok(ExitCode::SUCCESS);
    };
    // A program loads all its bundles, so the one that fares worst decides.
    let verdicts = bundles
        .iter()
        .map(|bundle| Verdict::new(&device, None, &bundle.headers()));
    let verdict = verdicts
        .min_by_key(|verdict| verdict.selected().is_some())
        .unwrap_or_else(|| Verdict::new(&device, None, &[]));
    arguments.style.print(&verdict)?;
    Ok(super::exit_code(verdict.selected().is_some()))
}

fn list(file: &[u8]) -> Result<Vec<BundleListing>> {
    let mut listings = Vec::new();
    bundles::for_each(file, |compression, objects| {
        let mut entries = Vec::new();
        for &(id, bytes) in objects {
            let entry = read_entry(id, bytes)
                .with_context(|| format!("the entry {}", id.unwrap_or("in it")))?;
            entries.push(entry);
        }
        listings.push(BundleListing {
            compression,
            objects: entries,
        });
        Ok(())
    })?;
    Ok(listings)
}

/// An entry of a kind that we do not read, such as clang's SPIR-V, is listed as such. A damaged one is an error.
fn read_entry(id: Option<&str>, bytes: &[u8]) -> Result<Entry> {
    let object = CodeObject::parse(bytes);
    if let Err(error @ code_object::Error::Corrupt(_)) = object {
        return Err(error.into());
    }
    let named = id.and_then(|id| id.parse::<TargetId>().ok());
    if let (Some(named), Ok(object)) = (named, &object) {
        let target = &object.header.target;
        ensure!(
            named.processor() == target.processor(),
            "it holds code for {target}"
        );
    }
    Ok(Entry::new(id, bytes.len(), object))
}
