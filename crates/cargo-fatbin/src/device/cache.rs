//! The last object of each target. A file holds the hash of its inputs and its object, then the object.

use std::path::PathBuf;

use anyhow::Result;

use super::kernel_crate::KernelCrate;
use super::{Object, compile, verify};
use crate::config::Target;
use crate::files::{self, sha256};
use crate::project::Project;

pub struct Cache {
    folder: PathBuf,
    toolchain: String,
}

impl Cache {
    pub fn new(project: &Project) -> Self {
        Self {
            folder: project.work.join("objects").join(&*project.kernels.name),
            toolchain: project.toolchain.identity(),
        }
    }

    /// A file that is stale or damaged counts as absent.
    pub fn get(&self, target: &Target, built: &KernelCrate) -> Option<Object> {
        let file = std::fs::read(self.path(target)).ok()?;
        let (seal, bytes) = file.split_at_checked(64)?;
        (seal == self.seal(target, built, bytes).as_bytes())
            .then(|| verify::verify(bytes.to_vec(), target, &built.kernels).ok())?
    }

    pub fn put(&self, target: &Target, built: &KernelCrate, object: &Object) -> Result<()> {
        files::replace(
            &self.path(target),
            &[
                self.seal(target, built, &object.bytes).as_bytes(),
                &object.bytes,
            ]
            .concat(),
        )
    }

    fn path(&self, target: &Target) -> PathBuf {
        self.folder
            .join(target.header.file_name())
            .with_extension("cached")
    }

    fn seal(&self, target: &Target, built: &KernelCrate, object: &[u8]) -> String {
        sha256(format!(
            "{:?}",
            (
                &self.toolchain,
                compile::flags(target),
                &built.hash,
                sha256(object)
            )
        ))
    }
}
