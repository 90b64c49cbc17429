//! The features that the GPU's build gets beyond what the kernel crate asks for.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// A feature of one package.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Feature {
    /// Cargo's ID.
    pub package: String,
    pub name: String,
    /// What the kernel crate calls the package, if it depends on it directly.
    pub dependency: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub added: BTreeSet<Feature>,
    /// Those that were tried, and do not compile for the GPU.
    pub rejected: BTreeSet<Feature>,
}

impl Choice {
    pub fn adds(&self, package: &str, name: &str) -> bool {
        let mut added = self.added.iter();
        added.any(|feature| feature.package == package && feature.name == name)
    }

    /// For `--features`, which reaches only direct dependencies.
    pub fn of_direct_dependencies(&self) -> impl Iterator<Item = String> {
        self.added.iter().filter_map(|feature| {
            Some(format!("{}/{}", feature.dependency.as_ref()?, feature.name))
        })
    }

    /// For each other package, the flags that tell rustc what cargo would.
    pub fn rustflags(&self) -> BTreeMap<&str, Vec<String>> {
        let mut flags: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for feature in &self.added {
            if feature.dependency.is_some() {
                continue;
            }
            let of_package = flags.entry(feature.package.as_str()).or_default();
            of_package.push(format!("--cfg=feature=\"{}\"", feature.name));
        }
        flags
    }
}
