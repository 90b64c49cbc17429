//! Cargo's configuration, for the few settings that we must obey ourselves or add to.
//!
//! The rules are those of <https://doc.rust-lang.org/cargo/reference/config.html>. The crates that
//! read this format do not follow `include`.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

pub struct Settings {
    /// The one that outranks the others comes first.
    files: Vec<File>,
}

struct File {
    path: PathBuf,
    table: Table,
}

impl File {
    fn get(&self, key: &[&str]) -> Option<&Value> {
        let (first, rest) = key.split_first()?;
        rest.iter()
            .try_fold(self.table.get(*first)?, |value, part| value.get(part))
    }

    /// What a relative path in this file starts from: the folder that holds `.cargo`.
    fn root(&self) -> &Path {
        self.path.ancestors().nth(2).unwrap_or(Path::new("/"))
    }
}

impl Settings {
    /// What cargo reads when it runs in `folder`. A damaged file is left for cargo to report.
    pub fn load(folder: &Path) -> Self {
        let mut settings = Self { files: Vec::new() };
        let folder = folder.canonicalize().unwrap_or(folder.to_owned());
        let folders = folder.ancestors().map(|folder| folder.join(".cargo"));
        for folder in folders.chain(home::cargo_home()) {
            let names = ["config", "config.toml"].map(|name| folder.join(name));
            if let Some(path) = names.into_iter().find(|path| path.is_file()) {
                settings.add_file(path);
            }
        }
        settings
    }

    fn add_file(&mut self, path: PathBuf) {
        let Ok(real_path) = path.canonicalize() else {
            return;
        };
        let is_this = |file: &File| {
            file.path
                .canonicalize()
                .is_ok_and(|known| known == real_path)
        };
        if self.files.iter().any(is_this) {
            return;
        }
        let text = fs::read_to_string(&path).unwrap_or_default();
        let table: Table = text.parse().unwrap_or_default();
        let included = included_by(&table, &path);
        self.files.push(File { path, table });
        // A file outranks those that it includes, and a later one of those an earlier.
        for path in included.into_iter().rev() {
            self.add_file(path);
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// The value of `key` in the first file that has it.
    pub fn in_files(&self, key: &[&str]) -> Option<&Value> {
        self.files.iter().find_map(|file| file.get(key))
    }

    /// Whether a file has `build-std`, which no flag or variable can turn off again.
    pub fn builds_std(&self) -> bool {
        self.in_files(&["unstable", "build-std"]).is_some()
    }

    pub fn is_set(&self, key: &[&str]) -> bool {
        variable(key).is_some() || self.in_files(key).is_some()
    }

    /// A string or a number.
    pub fn text(&self, key: &[&str]) -> Option<String> {
        variable(key).or_else(|| match self.in_files(key)? {
            Value::String(text) => Some(text.clone()),
            Value::Integer(number) => Some(number.to_string()),
            _ => None,
        })
    }

    /// Words of a string, or the items of the arrays of all files, and then the variable's words.
    pub fn list(&self, key: &[&str]) -> Vec<String> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        let mut list: Vec<String> = Vec::new();
        for value in self.files.iter().rev().filter_map(|file| file.get(key)) {
            match value {
                Value::String(text) => list = words(text),
                Value::Array(items) => {
                    list.extend(items.iter().filter_map(Value::as_str).map(String::from));
                }
                _ => {}
            }
        }
        list.extend(variable(key).map(|text| words(&text)).unwrap_or_default());
        list
    }

    pub fn path(&self, key: &[&str]) -> Option<PathBuf> {
        if let Some(path) = variable(key) {
            return std::path::absolute(path).ok();
        }
        self.files.iter().find_map(|file| {
            let path = file.get(key)?.as_str()?;
            Some(file.root().join(path))
        })
    }

    /// As [`Self::path`], but a bare name stays one, to be looked up in `PATH`.
    pub fn program(&self, key: &[&str]) -> Option<PathBuf> {
        let name = self.text(key).filter(|name| !name.is_empty())?;
        if name.contains('/') {
            self.path(key)
        } else {
            Some(name.into())
        }
    }

    /// The keys of one top-level table in all files, in order.
    pub fn keys_of(&self, table: &str) -> Vec<&str> {
        let tables = self
            .files
            .iter()
            .filter_map(|file| file.get(&[table])?.as_table());
        let mut keys: Vec<_> = tables.flat_map(Table::keys).map(String::as_str).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

/// The files that `table`, the contents of `path`, names. Each is a string, or a table with a `path`.
fn included_by(table: &Table, path: &Path) -> Vec<PathBuf> {
    let includes = table.get("include").and_then(Value::as_array);
    let mut files = Vec::new();
    for include in includes.into_iter().flatten() {
        let name = include.get("path").unwrap_or(include);
        if let Some(name) = name.as_str() {
            files.push(path.with_file_name(name));
        }
    }
    files
}

/// `CARGO_BUILD_JOBS` for `build.jobs`.
fn variable(key: &[&str]) -> Option<String> {
    let name = key.join("_").to_uppercase().replace(['-', '.'], "_");
    env::var(format!("CARGO_{name}")).ok()
}
