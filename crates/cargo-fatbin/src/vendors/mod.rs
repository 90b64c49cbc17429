//! What the builder knows of each vendor's targets, a file for each. How their code is made is `fatbin-codegen`'s.

mod amd;
mod intel;
mod nvidia;

use fatbin_format::code_object::Format;
use fatbin_format::{TargetId, Vendor};

/// The name of a real processor, and the products that have it.
pub type Processor = (String, &'static [&'static str]);

pub trait Targets {
    fn processors(&self) -> Vec<Processor>;

    /// The IDs that `word`, in lower case, stands for if it is how another tool writes this vendor's targets.
    fn ids_of(&self, word: &str) -> Option<Vec<String>>;

    /// What to write in place of `word`, if it is meant for this vendor and has no plain meaning here.
    fn advice_on(&self, word: &str) -> Option<String>;

    /// What `id`, which is in our table, is built as. `code_object_version` is from its entry in the list.
    fn format(&self, id: &TargetId, code_object_version: Option<u8>) -> Result<Format, String>;
}

pub fn of(vendor: Vendor) -> &'static dyn Targets {
    match vendor {
        Vendor::Amd => &amd::Amd,
        Vendor::Nvidia => &nvidia::Nvidia,
        Vendor::Intel => &intel::Intel,
    }
}

pub fn all() -> impl Iterator<Item = &'static dyn Targets> {
    Vendor::ALL.into_iter().map(of)
}

/// The GPU targets that rustc builds for. One can serve several vendors.
pub fn rustc_triples() -> impl Iterator<Item = &'static str> {
    let has_own_target = |vendor: &Vendor| vendor.compiled_as() == *vendor;
    Vendor::ALL
        .into_iter()
        .filter(has_own_target)
        .map(Vendor::triple)
}
