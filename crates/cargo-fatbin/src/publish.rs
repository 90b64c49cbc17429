//! Replaces our files in a folder that may hold the user's too.
//!
//! All are written to a staging folder first. Where it can, the staging folder then swaps places with the
//! real one, so that the whole set changes in one step; elsewhere each file is renamed in turn.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};

use crate::files::{self, Lock};

const STAGING: &str = ".fatbin-staging";
/// More files than this are no release folder, and linking them all would be slow.
const MAX_FILES_TO_CARRY: usize = 2000;
const MAX_RECORD_MIB: u64 = 16;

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
    let earlier = written_earlier(&folder, &outputs[0].name, listed_in);
    for output in outputs {
        if !earlier.contains(&output.name) {
            ensure_nothing_is_lost(&folder.join(&output.name), output.bytes)?;
        }
    }
    let is_ours = |name: &OsString| {
        let is_an_output = outputs.iter().any(|output| name == output.name.as_str());
        is_an_output || earlier.iter().any(|ours| name == ours.as_str())
    };
    let written = match swap_whole(&folder, outputs, is_ours) {
        Ok(true) => Ok(()),
        Ok(false) => rename_each(&folder, outputs, &earlier),
        Err(error) => Err(error),
    };
    written.with_context(|| format!("cannot write to {}", folder.display()))
}

/// The names of the record in `folder` and of the files that it lists. None can lead out of the folder.
fn written_earlier(
    folder: &Path,
    record: &str,
    listed_in: impl Fn(&[u8]) -> Option<Vec<String>>,
) -> Vec<String> {
    let bytes = files::read_limited(&folder.join(record), MAX_RECORD_MIB).ok();
    let Some(mut names) = bytes.and_then(|bytes| listed_in(&bytes)) else {
        return Vec::new();
    };
    names.push(record.to_owned());
    names.retain(|name| {
        let components: Vec<_> = Path::new(name).components().collect();
        matches!(components[..], [Component::Normal(_)])
    });
    names
}

/// Refuses to put `bytes` in place of a file that holds anything else.
fn ensure_nothing_is_lost(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    let is_the_same = fs::read(path).is_ok_and(|present| present == bytes);
    ensure!(
        is_the_same,
        "{} is not a file that fatbin wrote: move it away, or choose another folder with --out",
        path.display()
    );
    Ok(())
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
    if is_working_directory || foreign.len() > MAX_FILES_TO_CARRY {
        return Ok(false);
    }
    let Ok(()) = fs::create_dir(&staging) else {
        return Ok(false);
    };
    let can_swap = make_alike(&staging, folder, &foreign)?;
    let has_swapped = if can_swap {
        stage(&staging, outputs).map(|()| exchange(&staging, folder))
    } else {
        Ok(false)
    };
    clear(&staging, folder, &is_ours);
    has_swapped
}

/// Gives `staging` the permissions of `folder`, and links to the user's files, which are in both meanwhile.
///
/// `false` if the two would still differ. A subfolder, for one, cannot be linked.
fn make_alike(staging: &Path, folder: &Path, foreign: &[OsString]) -> Result<bool> {
    let old = folder.metadata()?;
    let new = staging.metadata()?;
    let has_same_owner = old.uid() == new.uid() && old.gid() == new.gid();
    if old.dev() != new.dev() || !has_same_owner {
        return Ok(false);
    }
    let carry_over = || {
        fs::set_permissions(staging, old.permissions())?;
        for name in foreign {
            fs::hard_link(folder.join(name), staging.join(name))?;
        }
        std::io::Result::Ok(())
    };
    Ok(carry_over().is_ok())
}

fn exchange(one: &Path, other: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
}

/// Removes a staging folder, before or after a swap, without losing a file that exists only there.
fn clear(staging: &Path, folder: &Path, is_ours: impl Fn(&OsString) -> bool) {
    let inode = |path: &Path| path.symlink_metadata().ok().map(|file| file.ino());
    for name in names_in(staging) {
        let staged = staging.join(&name);
        let real = folder.join(&name);
        let real_inode = inode(&real);
        let is_linked = real_inode.is_some() && real_inode == inode(&staged);
        if is_ours(&name) || is_linked {
            let _ = fs::remove_file(staged);
        } else if real_inode.is_none() {
            let _ = fs::rename(staged, real);
        }
    }
    let _ = fs::remove_dir(staging);
}

fn rename_each(folder: &Path, outputs: &[Output], earlier: &[String]) -> Result<()> {
    let staging = folder.join(STAGING);
    let _ = fs::remove_dir_all(&staging);
    fs::create_dir(&staging)?;
    let write = || {
        stage(&staging, outputs)?;
        // In this order, whenever it is cut off, the record in the folder lists every file of ours.
        for name in earlier {
            let is_stale = outputs.iter().all(|output| output.name != *name);
            if is_stale {
                let _ = fs::remove_file(folder.join(name));
            }
        }
        for Output { name, .. } in outputs {
            fs::rename(staging.join(name), folder.join(name))?;
        }
        Ok(())
    };
    let written = write();
    let _ = fs::remove_dir_all(&staging);
    written
}
