//! `targets.toml` and `--offload-arch`, checked into a list of targets before anything compiles.

mod file;
mod source;
mod spelling;
mod target;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
pub use fatbin_codegen::Target;
use fatbin_format::code_object::Header;
use file::{Contents, Entry};
use source::Source;

use crate::files;
use crate::host_target::HostTarget;
use crate::toolchain::Toolchain;

const FILE_NAME: &str = "targets.toml";
const MAX_FILE_MIB: u64 = 1;
/// Far more than all processors in all their variants.
const MAX_TARGETS: usize = 1000;
const MAX_PROBLEMS_SHOWN: usize = 20;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Selection {
    /// Read this file in place of targets.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// These targets in place of the file's list, split by commas, semicolons or spaces
    #[arg(long, value_name = "LIST")]
    pub offload_arch: Vec<String>,
}

pub struct Config {
    pub paths: Paths,
    pub targets: Vec<Target>,
}

pub struct Paths {
    pub file: Option<PathBuf>,
    /// What the two folders, and `dist`, are relative to.
    pub root: PathBuf,
    pub kernels: PathBuf,
    pub host: PathBuf,
    /// Whether `kernels` is not just the default.
    pub has_named_kernels: bool,
    /// Where to build, if not in cargo's target folder.
    pub work: Option<PathBuf>,
}

/// A file that has been read, and whose targets are still text.
pub struct Unchecked {
    pub paths: Paths,
    /// What `dist` builds for.
    pub hosts: Vec<HostTarget>,
    source: Source,
    entries: Vec<Entry>,
}

fn project_file(here: &Path) -> Option<PathBuf> {
    here.ancestors()
        .map(|folder| folder.join(FILE_NAME))
        .find(|file| file.is_file())
}

/// A list that is kept outside any project is for the project that we are in.
fn find_root(contents: &Contents, beside_list: &Path, of_project: &Path) -> PathBuf {
    for folder in [beside_list, of_project] {
        let has_kernels = folder.join(&contents.kernels).exists();
        let has_host = folder.join(&contents.host).join("Cargo.toml").exists();
        if has_kernels || (has_host && !contents.has_named_kernels) {
            return folder.to_owned();
        }
    }
    beside_list.to_owned()
}

impl Selection {
    pub fn is_in_project(&self) -> bool {
        let has_file = std::env::current_dir().is_ok_and(|here| project_file(&here).is_some());
        has_file || self.config.is_some() || !self.offload_arch.is_empty()
    }

    pub fn read(&self) -> Result<Unchecked> {
        let here = std::env::current_dir().context("cannot find the working directory")?;
        let project_file = project_file(&here);
        let file = match &self.config {
            Some(named) => Some(here.join(named)),
            None => project_file.clone(),
        };
        let source = match &file {
            Some(file) => {
                let bytes = files::read_limited(file, MAX_FILE_MIB)?;
                let name = file.strip_prefix(&here).unwrap_or(file);
                Source::new(name, &bytes)
            }
            None if !self.offload_arch.is_empty() => Source::new(Path::new(FILE_NAME), b""),
            None => {
                bail!(
                    "there is no {FILE_NAME} here or in a folder above: add one, or start with `cargo fatbin new`"
                )
            }
        };
        let contents = file::parse(&source)?;

        let beside_list = file.as_deref().and_then(Path::parent).unwrap_or(&here);
        let of_project = project_file
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(&here);
        let root = find_root(&contents, beside_list, of_project);
        let entries = if self.offload_arch.is_empty() {
            contents.entries
        } else {
            self.offload_arch
                .iter()
                .map(|list| Entry::from_flag(list))
                .collect()
        };
        let paths = Paths {
            has_named_kernels: contents.has_named_kernels,
            kernels: root.join(contents.kernels),
            host: root.join(contents.host),
            file,
            root,
            work: None,
        };
        Ok(Unchecked {
            paths,
            hosts: contents.hosts,
            source,
            entries,
        })
    }
}

impl Config {
    pub fn headers(&self) -> Vec<Header> {
        self.targets
            .iter()
            .map(|target| target.header.clone())
            .collect()
    }
}

impl Unchecked {
    /// Reports every bad entry at once. Without a toolchain, any processor of our table passes.
    pub fn check(self, toolchain: Option<&Toolchain>) -> Result<Config> {
        let Self {
            paths,
            source,
            entries,
            ..
        } = self;
        let mut ids = Vec::new();
        for entry in &entries {
            ids.extend(entry.ids().into_iter().map(|id| (id, entry)));
            if ids.len() > MAX_TARGETS {
                bail!("there are more targets than the limit of {MAX_TARGETS}: list each once");
            }
        }

        let mut accepted: Vec<(Target, &Entry)> = Vec::new();
        let mut problems = Vec::new();
        for (id, entry) in ids {
            let target = match target::resolve(&id, entry, toolchain) {
                Ok(target) => target,
                Err(problem) => {
                    problems.push((entry, problem));
                    continue;
                }
            };
            let rival = accepted
                .iter()
                .find(|(earlier, _)| earlier.id().overlaps(target.id()));
            match rival {
                Some((earlier, its_entry)) => {
                    let place = its_entry.place_in(&source);
                    problems.push((entry, target::describe_conflict(&target, earlier, &place)));
                }
                None => accepted.push((target, entry)),
            }
        }
        if !problems.is_empty() {
            bail!("{}", describe_all(&problems, &source));
        }
        if accepted.is_empty() {
            bail!(
                "no targets are listed: write, say, `targets = [\"gfx1100\", \"sm_75\"]` in {FILE_NAME}"
            );
        }
        Ok(Config {
            targets: accepted.into_iter().map(|(target, _)| target).collect(),
            paths,
        })
    }
}

fn describe_all(problems: &[(&Entry, String)], source: &Source) -> String {
    let mut messages = Vec::new();
    for (entry, problem) in problems.iter().take(MAX_PROBLEMS_SHOWN) {
        messages.push(entry.describe(problem, source));
    }
    let left_out = problems.len() - messages.len();
    if left_out > 0 {
        messages.push(format!("and {left_out} more"));
    }
    messages.join("\nerror: ")
}
