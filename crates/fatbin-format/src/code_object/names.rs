//! What a kernel is called in a code object.

use crate::Signature;
pub use crate::mangling::{demangle, mangle};

/// The names that a kernel may have, shortest first. It gets the first that no other kernel may have.
///
/// The last tells apart two versions of one crate.
pub fn choices(module: &str, name: &str, signature: &Signature) -> [String; 3] {
    let source = signature.source();
    [
        name.to_owned(),
        format!("{module}::{name}"),
        format!("h{source}::{module}::{name}"),
    ]
}
