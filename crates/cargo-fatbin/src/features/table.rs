//! The [`[features]` table](https://doc.rust-lang.org/cargo/reference/features.html) of a manifest.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// What each feature of a package turns on.
#[derive(Default, Deserialize)]
pub struct FeatureTable {
    #[serde(default)]
    features: BTreeMap<String, Vec<String>>,
}

impl FeatureTable {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.features.keys()
    }

    /// `feature`, and all that it turns on in the package: features, `dep:name` and `name/feature`.
    pub fn implied_by<'a>(&'a self, feature: &'a str) -> BTreeSet<&'a str> {
        let mut implied = BTreeSet::new();
        let mut pending = vec![feature];
        while let Some(entry) = pending.pop() {
            let is_new = implied.insert(entry);
            if is_new && let Some(entries) = self.features.get(entry) {
                pending.extend(entries.iter().map(String::as_str));
            }
        }
        implied
    }

    pub fn needs_std(&self, feature: &str) -> bool {
        self.implied_by(feature).into_iter().any(is_like_std)
    }

    pub fn adds_a_dependency(&self, feature: &str) -> bool {
        // What is not in the table is `dep:name`, or the feature that an optional dependency is.
        let is_a_dependency =
            |entry: &str| !entry.contains('/') && !self.features.contains_key(entry);
        self.implied_by(feature).into_iter().any(is_a_dependency)
    }
}

/// Whether a name says, as `std`, `use-std` and `extern_crate_alloc` do, that it is for hosts.
pub fn is_like_std(feature: &str) -> bool {
    let name = feature.rsplit('/').next().unwrap_or(feature);
    let has = |word| name.split(['-', '_']).any(|part| part == word);
    (has("std") || has("alloc")) && !has("no")
}
