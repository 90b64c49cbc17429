//! Builds with cargo, from what the sources hold now.
//!
//! Cargo goes by the files' times, and so misses a backup that is moved into place, an unpacked
//! archive or a clock that is wrong. So each [`Unit`] gets a *seal*, the hash of what it was made from,
//! and a package with a reused unit whose seal does not match is built again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use cargo_metadata::{Artifact, BuildScript, PackageId};

use crate::cargo::Request;
use crate::files;
use crate::inputs::Inputs;
use crate::output::note;
use crate::project::Project;
use crate::units::{self, Unit};

pub struct Build {
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    pub units: Vec<Unit>,
    /// By the clock of the file system.
    pub started: SystemTime,
}

impl Build {
    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        for unit in &self.units {
            inputs.add(unit.inputs.clone());
        }
        inputs
    }
}

/// `None` if cargo has reported a failure.
pub fn build(project: &Project, request: &Request) -> Result<Option<Build>> {
    mark_as_a_cache(&request.target_folder)?;
    let seals = request.target_folder.join("seals");
    let mut cleaned = BTreeSet::new();
    loop {
        let started = now_in(&seals)?;
        let report = project.cargo.build(request)?;
        let units = units::of(project, &report, started);

        let mut stale = seal_or_compare(&units, &seals)?;
        // Once is enough: a file that never comes to rest must not keep us here.
        stale.retain(|&package| !cleaned.contains(package));
        cleaned.extend(stale.iter().copied().cloned());
        if stale.is_empty() {
            let build = Build {
                artifacts: report.artifacts,
                scripts: report.scripts,
                units,
                started,
            };
            return Ok(report.has_succeeded.then_some(build));
        }
        if !report.has_succeeded && !request.is_quiet {
            note("note: cargo has missed a change to a file with an old time; building again");
        }
        project.cargo.clean(request, &Vec::from_iter(stale))?;
    }
}

/// Seals the units that were just made, and gives the packages of the others whose seal is broken.
fn seal_or_compare<'a>(units: &'a [Unit], folder: &Path) -> Result<BTreeSet<&'a PackageId>> {
    let mut stale = BTreeSet::new();
    let can_change = |unit: &&Unit| unit.inputs.paths().next().is_some();
    for unit in units.iter().filter(can_change) {
        let path = seal_path(folder, unit);
        let seal = seal_of(unit);
        if !unit.is_reused {
            files::replace(&path, seal.as_bytes())?;
            continue;
        }
        let is_intact = fs::read_to_string(&path).is_ok_and(|saved| saved == seal);
        if !is_intact {
            stale.insert(&unit.package);
        }
    }
    Ok(stale)
}

/// From Rust 1.97 on, cargo cleans no folder without [this mark](https://bford.info/cachedir/), and marks only those
/// that it creates.
fn mark_as_a_cache(folder: &Path) -> Result<()> {
    let signature = b"Signature: 8a477f597d28d172789f06886806bc55\n";
    files::replace(&folder.join("CACHEDIR.TAG"), signature)
}

fn now_in(folder: &Path) -> Result<SystemTime> {
    let marker = folder.join("started");
    files::replace(&marker, b"")?;
    Ok(marker.metadata()?.modified()?)
}

fn seal_path(folder: &Path, unit: &Unit) -> PathBuf {
    folder.join(files::sha256(unit.output.as_os_str().as_encoded_bytes()))
}

/// With the output's time, since a build that was killed may have replaced it and left the old seal.
fn seal_of(unit: &Unit) -> String {
    let written = unit.output.metadata().and_then(|file| file.modified());
    format!("{:?} {}", written.ok(), unit.inputs.digest())
}
