//! Refuses a build in which a feature gives the host other code than the GPU.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::choice::Choice;
use super::shared::Shared;
use super::table::is_like_std;
use super::usage::Usage;

/// A downloaded package is trusted to follow cargo's rule that features only add.
pub fn ensure(package: &Shared, choice: &Choice) -> Result<()> {
    if !package.is_local() {
        return Ok(());
    }
    let id = &package.artifact.package_id.repr;
    let name = &package.on_host.name;
    let lacking = package.on_host.features.iter().filter(|feature| {
        !package.artifact.features.contains(feature)
            && !choice.adds(id, feature)
            && !is_like_std(feature)
    });
    for feature in lacking {
        let Some((Usage::Chooses | Usage::InBuildScript, file)) = package.usage_of(feature) else {
            continue;
        };
        let is_rejected = choice
            .rejected
            .iter()
            .any(|it| it.package == *id && it.name == *feature);
        let (cause, remedy) = if is_rejected || package.table().needs_std(feature) {
            (
                "it does not compile for GPUs",
                "move what needs `std` to a feature of its own",
            )
        } else {
            (
                "cargo cannot be told to turn it on for the GPUs",
                "turn it on in the kernel crate's Cargo.toml too",
            )
        };
        bail!(
            "the host has the feature `{name}/{feature}`, by which {} chooses its code, and {cause}: \
             {remedy}; or, if only the host is to have it, put `std` in its name, as in `{feature}-std`",
            file.display()
        );
    }
    Ok(())
}

/// The features of a local package that the host must have exactly as planned, and which are on.
pub fn decisive(package: &Shared) -> BTreeMap<String, bool> {
    let table = package.table();
    let is_decisive = |feature: &&String| match package.usage_of(feature) {
        _ if is_like_std(feature) => false,
        // The kernels' signatures hold these.
        _ if package.on_host.may_have_kernels && *feature != "default" => true,
        Some((Usage::Adds, _)) => !table.needs_std(feature),
        usage => usage.is_some(),
    };
    let on = &package.on_host.features;
    let all: BTreeSet<_> = table.names().chain(on).collect();
    let decisive = all.into_iter().filter(is_decisive);
    decisive
        .map(|feature| (feature.clone(), on.contains(feature)))
        .collect()
}
