//! The files that cargo has built for the host.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::products::Product;
use crate::executable::{bundle_sections, glibc_floor};
use crate::freshness::Build;
use crate::host_target::HostTarget;
use crate::project::Project;

/// A program or a library.
pub struct HostFile {
    /// Such as `cells.exe`.
    pub name: String,
    /// Such as `cells`.
    pub cargo_name: String,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

impl HostFile {
    pub fn carries(&self, bundle: &[u8]) -> bool {
        let has_it = |section: &&[u8]| memchr::memmem::find(section, bundle).is_some();
        bundle_sections(&self.bytes).iter().any(has_it)
    }

    pub fn ensure_it_starts_on(&self, target: &HostTarget) -> Result<()> {
        match (glibc_floor(&self.bytes), target.glibc) {
            (Some(floor), Some(promised)) if floor > promised => bail!(
                "`{}` needs glibc {floor}, though it was built for {target}: remove any linker or library that the flags name",
                self.name
            ),
            _ => Ok(()),
        }
    }
}

/// In the order of their names.
pub fn read_all(project: &Project, product: &Product, build: &Build) -> Result<Vec<HostFile>> {
    let mut files = Vec::new();
    let artifacts = build.artifacts.iter();
    for artifact in artifacts.filter(|artifact| artifact.package_id == project.host.id) {
        for path in product.files_of(artifact) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            files.push(HostFile {
                is_executable: !name.ends_with(".a") && !name.ends_with(".lib"),
                name: name.into_owned(),
                cargo_name: artifact.target.name.clone(),
                bytes: fs::read(&path)
                    .with_context(|| format!("cannot read {}", path.display()))?,
                path,
            });
        }
    }
    files.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(files)
}
