//! What cargo has left on disk about the libraries that the crate being compiled links.
//!
//! Cargo calls one compilation of a package a *unit*, and puts its hash into the names of its files. A unit's
//! *fingerprint* is cargo's record of how it was built. The
//! [layout](https://doc.rust-lang.org/cargo/reference/build-cache.html) is cargo's own, and may change.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::rustc_arguments;

/// A library's metadata begins with the names and hashes of all the crates below it.
const METADATA_BYTES_SEARCHED: u64 = 128 * 1024;
const HASH_DIGITS: usize = 16;

pub struct Libraries {
    /// The metadata of one of those that this crate depends on.
    any: PathBuf,
    /// Text that holds the hash of each, and of those below them.
    hashes: String,
}

struct Unit {
    hash: String,
    /// A folder, as is `outputs`.
    fingerprint: PathBuf,
    outputs: PathBuf,
}

impl Libraries {
    pub fn of_this_crate() -> Option<Self> {
        let metadata_files = metadata_files();
        let mut bytes = Vec::new();
        for path in &metadata_files {
            bytes.extend(path.file_name()?.as_encoded_bytes());
            let file = fs::File::open(path).ok()?;
            let mut beginning = file.take(METADATA_BYTES_SEARCHED);
            beginning.read_to_end(&mut bytes).ok()?;
        }
        Some(Self {
            any: metadata_files.into_iter().next()?,
            hashes: String::from_utf8_lossy(&bytes).into_owned(),
        })
    }

    /// `None` if cargo's files do not tell.
    pub fn has(&self, package: &str, feature: &str) -> Option<bool> {
        let units = self.units_of(package);
        let is_the_librarys = |name: &str| name.starts_with("lib-") && name.ends_with(".json");
        let file = find_in(&units.first()?.fingerprint, is_the_librarys)?;
        // It holds `"features":"[\"one\", \"two\"]"`.
        let fingerprint = fs::read_to_string(file).ok()?;
        let (_, rest) = fingerprint.split_once("\"features\":\"[")?;
        let (list, _) = rest.split_once(']')?;
        Some(list.contains(&format!("\\\"{feature}\\\"")))
    }

    /// The first source file of each version of `package` that is linked.
    pub fn roots_of(&self, package: &str) -> Vec<PathBuf> {
        self.units_of(package)
            .iter()
            .filter_map(Unit::root)
            .collect()
    }

    fn units_of(&self, package: &str) -> Vec<Unit> {
        let above = |levels| self.any.ancestors().nth(levels).unwrap_or(Path::new(""));
        let mut units = Vec::new();
        // Cargo's present layout has `deps/` and `.fingerprint/PACKAGE-HASH/`.
        for (name, fingerprint) in entries(&above(2).join(".fingerprint")) {
            if let Some(hash) = name.strip_prefix(&format!("{package}-")) {
                units.push(Unit {
                    hash: hash.to_owned(),
                    fingerprint,
                    outputs: above(1).to_owned(),
                });
            }
        }
        // Its next has `out/` and `fingerprint/` in `PACKAGE/HASH/`.
        for (hash, folder) in entries(&above(4).join(package)) {
            units.push(Unit {
                hash,
                fingerprint: folder.join("fingerprint"),
                outputs: folder.join("out"),
            });
        }
        units.retain(|unit| self.links(unit));
        units
    }

    fn links(&self, unit: &Unit) -> bool {
        unit.hash.len() == HASH_DIGITS && self.hashes.contains(&format!("-{}", unit.hash))
    }
}

impl Unit {
    /// Its first source file.
    fn root(&self) -> Option<PathBuf> {
        let ending = format!("-{}.d", self.hash);
        let list = find_in(&self.outputs, |name| name.ends_with(&ending))?;
        // It begins `output: first.rs with\ space.rs`.
        let rules = fs::read_to_string(list).ok()?;
        let protected = rules.replace("\\ ", "\0");
        let (_, sources) = protected.split_once(": ")?;
        let first = sources.split_whitespace().next()?;
        Some(PathBuf::from(first.replace('\0', " ")))
    }
}

/// Those of the direct dependencies.
fn metadata_files() -> Vec<PathBuf> {
    let mut files = Vec::new();
    for value in rustc_arguments::values_of("--extern") {
        let Some((_, library)) = value.split_once('=') else {
            continue;
        };
        let metadata = Path::new(library).with_extension("rmeta");
        if metadata.exists() {
            files.push(metadata);
        }
    }
    files
}

fn find_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Option<PathBuf> {
    let (_, path) = entries(folder).find(|(name, _)| is_wanted(name))?;
    Some(path)
}

/// The name and the path of each.
fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        (name, entry.path())
    })
}
