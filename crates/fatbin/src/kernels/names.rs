//! Finds a kernel of this program among those of a code object.

use std::collections::BTreeMap;

use fatbin_device::__private::Kernel;
use fatbin_format::Signature;
use fatbin_format::code_object::names;

/// What an object with these signatures calls `kernel`, if it has its code.
pub fn name_in(
    signatures: &BTreeMap<String, Signature>,
    kernel: &'static Kernel,
) -> Option<String> {
    for listing in kernel.listings() {
        for (name, is_the_same) in namesakes(signatures, listing) {
            if is_the_same {
                return Some(name);
            }
        }
    }
    None
}

/// Those names that `kernel` may have which the object has, and whether each has its signature.
pub fn namesakes(signatures: &BTreeMap<String, Signature>, kernel: &Kernel) -> Vec<(String, bool)> {
    let Some(signature) = Signature::parse(kernel.signature) else {
        return Vec::new();
    };
    let compare = |name: String| {
        let is_the_same = *signatures.get(&name)? == signature;
        Some((name, is_the_same))
    };
    let choices = names::choices(kernel.module, kernel.name, &signature);
    choices.into_iter().filter_map(compare).collect()
}
