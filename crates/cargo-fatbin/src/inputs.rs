//! What a build has read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::files::{sha256, sha256_of_file};

/// All whose change calls for a new build.
#[derive(Clone, Default)]
pub struct Inputs {
    /// Each with the hash of what it held, which is empty if it did not exist.
    pub files: BTreeMap<PathBuf, String>,
    /// Files and folders that a build script may have read. They can be large, and are not hashed.
    pub nearby: BTreeSet<PathBuf>,
    /// Of the environment.
    pub variables: BTreeSet<String>,
    /// For each of the user's packages, the features that its code depends on, and which are on.
    pub features: BTreeMap<String, BTreeMap<String, bool>>,
}

impl Inputs {
    pub fn add_file(&mut self, path: PathBuf) {
        if path.is_dir() {
            self.nearby.insert(path);
        } else {
            self.files
                .entry(path)
                .or_insert_with_key(|path| hash_of(path));
        }
    }

    /// Of two hashes of one file the earlier stays, so that a change in between is noticed.
    pub fn add(&mut self, other: Self) {
        for (path, hash) in other.files {
            self.files.entry(path).or_insert(hash);
        }
        self.nearby.extend(other.nearby);
        self.variables.extend(other.variables);
        self.features.extend(other.features);
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().chain(&self.nearby)
    }

    /// Differs whenever one of the files does, whatever time that file claims.
    pub fn digest(&self) -> String {
        let mut description: String = self.files.values().map(String::as_str).collect();
        for path in &self.nearby {
            describe_tree(path, &mut description);
        }
        sha256(description)
    }

    pub fn ensure_unchanged(&self) -> Result<()> {
        let changed = self
            .files
            .iter()
            .find(|(path, hash)| hash_of(path) != **hash);
        if let Some((path, _)) = changed {
            bail!(
                "{} has changed during the build, so the host and the GPUs could get different code: build again",
                path.display()
            );
        }
        Ok(())
    }
}

fn hash_of(path: &Path) -> String {
    sha256_of_file(path).unwrap_or_default()
}

/// Goes by the time of each file's last change of status, which no tool can set back.
fn describe_tree(path: &Path, description: &mut String) {
    let Ok(file) = path.metadata() else {
        return;
    };
    if !file.is_dir() {
        let status = (
            path,
            file.ino(),
            file.len(),
            file.ctime(),
            file.ctime_nsec(),
        );
        description.push_str(&format!("{status:?}"));
        return;
    }
    for entry in entries_of(path) {
        // A link to a folder could lead in a circle.
        if !(entry.is_symlink() && entry.is_dir()) {
            describe_tree(&entry, description);
        }
    }
}

/// What `folder` holds, in order, but for cargo's target folders.
pub fn entries_of(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_a_target_folder = |path: &Path| {
        ["CACHEDIR.TAG", "fatbin/device"]
            .iter()
            .any(|mark| path.join(mark).exists())
    };
    entries
        .map(|entry| entry.path())
        .filter(|path| !is_a_target_folder(path))
        .collect()
}
