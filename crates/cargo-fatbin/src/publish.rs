//! Replaces our files in a folder that may hold the user's too.
//!
//! All are written to a staging folder first. Where it can, the staging folder then swaps places with the
//! real one, so that the whole set changes in one step; elsewhere each file is renamed in turn.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files::{self, Lock};

const STAGING: &str = ".fatbin-staging";
/// More files than this are no release folder, and linking them all would be slow.
const MAX_FILES_TO_CARRY: usize = 2000;

pub struct Output<'a> {
    pub name: String,
    pub bytes: &'a [u8],
    pub is_executable: bool,
}

impl<'a> Output<'a> {
    pub fn new(name: impl Into<String>, bytes: &'a [u8]) -> Self {
        Self {
            name: name.into(),
            bytes,
            is_executable: false,
        }
    }
}

/// `outputs[0]` is the record of what we wrote, and `listed_in` reads the other names from an earlier one.
pub fn publish(
    folder: &Path,
    outputs: &[Output],
    listed_in: impl Fn(&[u8]) -> Option<Vec<String>>,
) -> Result<()> {
    files::create_folder(folder)?;
    let folder = folder.canonicalize()?;
    // The folder itself may be swapped, so its parent carries the lock.
    let _lock = Lock::folder(folder.parent().unwrap_or(&folder))?;
    let record = &outputs[0].name;
    let listed = files::read_limited(&folder.join(record), 16)
        .ok()
        .and_then(|record| listed_in(&record));
    let mut earlier: Vec<String> = listed.map_or(Vec::new(), |names| {
        names.into_iter().chain([record.clone()]).collect()
    });
    earlier.retain(|name| {
        matches!(
            Path::new(name).components().collect::<Vec<_>>()[..],
            [Component::Normal(_)]
        )
    });
    for Output { name, bytes, .. } in outputs {
        let path = folder.join(name);
        let is_free = path.symlink_metadata().is_err()
            || earlier.contains(name)
            || fs::read(&path).is_ok_and(|present| present == *bytes);
        ensure!(
            is_free,
            "{} is not a file that fatbin wrote: move it away, or choose another folder with --out",
            path.display()
        );
    }
    let is_ours = |name: &OsString| {
        outputs
            .iter()
            .map(|output| &output.name)
            .chain(&earlier)
            .any(|ours| name == ours.as_str())
    };
    let written = match swap_whole(&folder, outputs, is_ours) {
        Ok(true) => Ok(()),
        Ok(false) => rename_each(&folder, outputs, &earlier),
        Err(error) => Err(error),
    };
    written.with_context(|| format!("cannot write to {}", folder.display()))
}

fn stage(staging: &Path, outputs: &[Output]) -> Result<()> {
    for output in outputs {
        let mode = if output.is_executable { 0o777 } else { 0o666 };
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(staging.join(&output.name))?;
        file.write_all(output.bytes)?;
        file.sync_all()?;
    }
    Ok(())
}

fn names_in(folder: &Path) -> Vec<OsString> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
        .collect()
}

/// `false` if this folder cannot be swapped, and nothing has changed.
fn swap_whole(
    folder: &Path,
    outputs: &[Output],
    is_ours: impl Fn(&OsString) -> bool,
) -> Result<bool> {
    let Some(name) = folder.file_name() else {
        return Ok(false);
    };
    let staging = folder.with_file_name(format!("{STAGING}-{}", name.to_string_lossy()));
    clear(&staging, folder, &is_ours);
    let foreign: Vec<_> = names_in(folder)
        .into_iter()
        .filter(|name| !is_ours(name))
        .collect();
    let is_working_directory = std::env::current_dir().is_ok_and(|here| here == folder);
    if is_working_directory
        || foreign.len() > MAX_FILES_TO_CARRY
        || fs::create_dir(&staging).is_err()
    {
        return Ok(false);
    }
    // The user's files are in both folders meanwhile. A subfolder cannot be linked, and ends the attempt.
    let (old, new) = (folder.metadata()?, staging.metadata()?);
    let can_swap = (old.dev(), old.uid(), old.gid()) == (new.dev(), new.uid(), new.gid())
        && fs::set_permissions(&staging, old.permissions()).is_ok()
        && foreign
            .iter()
            .all(|name| fs::hard_link(folder.join(name), staging.join(name)).is_ok());
    let has_swapped = if can_swap {
        stage(&staging, outputs).map(|()| exchange(&staging, folder))
    } else {
        Ok(false)
    };
    clear(&staging, folder, &is_ours);
    has_swapped
}

fn exchange(one: &Path, other: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
}

/// Removes a staging folder, before or after a swap, without losing a file that exists only there.
fn clear(staging: &Path, folder: &Path, is_ours: impl Fn(&OsString) -> bool) {
    let inode = |path: PathBuf| path.symlink_metadata().ok().map(|file| file.ino());
    for name in names_in(staging) {
        let (staged, real) = (staging.join(&name), folder.join(&name));
        let _ = match inode(real.clone()) {
            _ if is_ours(&name) => fs::remove_file(staged),
            None => fs::rename(staged, real),
            same if same == inode(staged.clone()) => fs::remove_file(staged),
            Some(_) => Ok(()),
        };
    }
    let _ = fs::remove_dir(staging);
}

fn rename_each(folder: &Path, outputs: &[Output], earlier: &[String]) -> Result<()> {
    let staging = folder.join(STAGING);
    let _ = fs::remove_dir_all(&staging);
    fs::create_dir(&staging)?;
    let written = stage(&staging, outputs).and_then(|()| {
        // In this order, whenever it is cut off, the record in the folder lists every file of ours.
        for stale in earlier
            .iter()
            .filter(|name| outputs.iter().all(|output| output.name != **name))
        {
            let _ = fs::remove_file(folder.join(stale));
        }
        Ok(outputs.iter().try_for_each(|output| {
            fs::rename(staging.join(&output.name), folder.join(&output.name))
        })?)
    });
    let _ = fs::remove_dir_all(&staging);
    written
}
