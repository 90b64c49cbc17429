//! The machine's files. They explain what a driver said, or spare us loading one, and never stand in for it.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::os::variables::{absolute_path_in, variable};

/// `absolute`, or the same path under `FATBIN_SYSTEM_ROOT`, with which a copy of a machine's files is read.
pub fn path(absolute: &str) -> PathBuf {
    let root = absolute_path_in("FATBIN_SYSTEM_ROOT").unwrap_or("/".into());
    root.join(absolute.trim_start_matches('/'))
}

/// The entries of `folder` whose names begin with `prefix`, in order.
pub fn entries(folder: &str, prefix: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let Ok(entries) = fs::read_dir(path(folder)) else {
        return paths;
    };
    for entry in entries.flatten() {
        if let Ok(name) = entry.file_name().into_string()
            && name.starts_with(prefix)
        {
            paths.push(format!("{folder}/{name}"));
        }
    }
    paths.sort();
    paths
}

pub fn is_wsl() -> bool {
    path("/dev/dxg").exists()
}

pub fn is_container() -> bool {
    ["/.dockerenv", "/run/.containerenv", "/.singularity.d"]
        .iter()
        .any(|marker| path(marker).exists())
        || variable("KUBERNETES_SERVICE_HOST").is_some()
}

/// What to do about a device node that exists and that this user may not open.
pub fn closed_node(node: &str) -> Option<String> {
    let error = fs::File::options()
        .read(true)
        .write(true)
        .open(path(node))
        .err()?;
    if error.kind() != ErrorKind::PermissionDenied {
        return None;
    }
    let remedy = match group_of(node) {
        Some(group) => {
            format!(
                "it belongs to the group {group}: run `sudo usermod -aG {group} $USER` and log in again"
            )
        }
        None => "ask for access to it".to_owned(),
    };
    Some(format!("this user may not open {node}; {remedy}"))
}

/// Its name, or else its number, which `usermod` takes too.
///
/// `getgrgid` would not look under `FATBIN_SYSTEM_ROOT`, and `usermod` changes only the groups of this file.
/// See <https://man7.org/linux/man-pages/man5/group.5.html>.
fn group_of(node: &str) -> Option<String> {
    let id = path(node).metadata().ok()?.gid().to_string();
    let groups = fs::read_to_string(path("/etc/group")).unwrap_or_default();
    for line in groups.lines() {
        let mut fields = line.split(':');
        let name = fields.next()?;
        let its_id = fields.nth(1);
        if its_id == Some(&id) {
            return Some(name.to_owned());
        }
    }
    Some(id)
}
