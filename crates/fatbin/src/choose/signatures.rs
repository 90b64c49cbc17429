//! Whether an object was built from the kernels that this program has.

use std::collections::HashSet;

use fatbin_format::code_object::CodeObject;

use crate::kernels::names::namesakes;

pub fn check(object: &CodeObject) -> Result<(), String> {
    for kernel in object.user_kernels() {
        let signature = object.signatures.get(&kernel.name);
        if !signature.is_some_and(|signature| kernel.takes(signature)) {
            return Err(format!(
                "its kernel {:?} was not built by fatbin",
                kernel.name
            ));
        }
    }
    // A source hash covers the kernel's whole crate, so one match vouches for that crate. The program may also
    // link kernels of other crates, under any name.
    let ours = fatbin_device::__private::kernels();
    let mut matching = HashSet::new();
    let mut differing = HashSet::new();
    for kernel in &ours {
        for (name, is_the_same) in namesakes(&object.signatures, kernel) {
            if is_the_same {
                matching.insert(name);
            } else {
                differing.insert(name);
            }
        }
    }
    let has_changed_kernel = !differing.is_subset(&matching);
    let has_none_of_ours = !ours.is_empty() && matching.is_empty();
    if has_changed_kernel || has_none_of_ours {
        return Err("it was built from another version of the kernel crate than this program: build both again".into());
    }
    Ok(())
}
