//! From one entry of the list to a target that can be built.

use fatbin_codegen::Target;
use fatbin_format::code_object::Header;
use fatbin_format::processor::{AMD, NVIDIA};
use fatbin_format::{ParseTargetError, TargetId};

use super::file::Entry;
use super::spelling;
use crate::output::join;
use crate::toolchain::Toolchain;
use crate::vendors;

/// Real, but not in LLVM 22: the first two were dropped, the last came later.
const UNKNOWN_TO_LLVM: [&str; 3] = ["gfx940", "gfx941", "gfx12-5-generic"];

/// Fills in every default.
pub fn resolve(text: &str, entry: &Entry, toolchain: Option<&Toolchain>) -> Result<Target, String> {
    if let Some(advice) = spelling::advice_on(text) {
        return Err(advice);
    }
    let id = TargetId::parse_known(text).map_err(|error| explain(error, toolchain))?;
    let name = id.processor();
    if toolchain.is_some_and(|toolchain| !toolchain.knows(name)) {
        return Err(unknown_to_rustc(name, toolchain));
    }
    let wave_sizes = id.wave_sizes();
    let wave_size = entry.wave_size.unwrap_or(wave_sizes[0]);
    if !wave_sizes.contains(&wave_size) {
        return Err(format!(
            "{name} has no wave size {wave_size}: use {}",
            join(wave_sizes, " or ")
        ));
    }
    let format = vendors::of(id.vendor()).format(&id, entry.code_object_version)?;
    Ok(Target {
        header: Header { target: id, format },
        wave_size,
    })
}

pub fn describe_conflict(target: &Target, earlier: &Target, place: &str) -> String {
    let id = target.id();
    let earlier = earlier.id();
    if id == earlier {
        format!("{id} is a duplicate of {earlier} {place}: keep one")
    } else {
        format!(
            "{id} and {earlier} {place} could both match one device: keep one, or give them opposite signs of a feature"
        )
    }
}

/// Tells a typo from a real processor that cannot be built.
fn explain(error: ParseTargetError, toolchain: Option<&Toolchain>) -> String {
    let ParseTargetError::UnknownProcessor { name } = &error else {
        return error.to_string();
    };
    let id = TargetId::bare(name);
    let amd_major = id
        .as_ref()
        .and_then(TargetId::amd_major)
        .filter(|_| !name.starts_with("gfx0"));
    let is_dropped = UNKNOWN_TO_LLVM.contains(&name.as_str());
    let is_known_to_rustc =
        id.is_some() && toolchain.is_some_and(|toolchain| toolchain.knows(name));
    let is_too_old = matches!(amd_major, Some(6..=8));
    let is_of_a_later_generation = matches!(amd_major, Some(13..=15));
    if !is_dropped && id.as_ref().is_some_and(may_be_new) {
        format!(
            "{name} is not a processor that fatbin knows, and may be newer than this fatbin or Rust: update both, or check its spelling with `cargo fatbin targets --all`"
        )
    } else if is_known_to_rustc || is_too_old {
        format!(
            "fatbin does not build for {name}: `cargo fatbin targets --all` lists what it does, from gfx9 and sm_35 on"
        )
    } else if is_dropped || is_of_a_later_generation {
        unknown_to_rustc(name, toolchain)
    } else {
        error.to_string()
    }
}

/// Whether it is numbered as a later GPU would be: after the first of its generation, or after NVIDIA's last.
fn may_be_new(id: &TargetId) -> bool {
    if let Some(sm) = id.sm() {
        return NVIDIA.iter().all(|known| known.sm < sm);
    }
    let known = AMD.iter().filter_map(|amd| TargetId::bare(amd.name));
    let mut generation = known.filter(|known| known.amd_major() == id.amd_major());
    generation
        .next()
        .is_some_and(|first| first.processor() < id.processor())
}

fn unknown_to_rustc(name: &str, toolchain: Option<&Toolchain>) -> String {
    let compiler = toolchain.map_or("this rustc".into(), |toolchain| {
        format!("rustc {} (LLVM {})", toolchain.rustc, toolchain.llvm)
    });
    format!(
        "{compiler} does not know the processor {name}: use releases of Rust and fatbin that do, or remove it"
    )
}
