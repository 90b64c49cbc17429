//! What a build has read.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// All whose change calls for a new build.
#[derive(Clone, Default)]
pub struct Inputs {
    pub files: BTreeSet<PathBuf>,
}

impl Inputs {
    pub fn add(&mut self, other: Self) {
        self.files.extend(other.files);
    }
}
