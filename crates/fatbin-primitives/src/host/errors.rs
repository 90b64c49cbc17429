//! The errors that the algorithms have in common.

use std::format;
use std::string::String;
use std::vec::Vec;

use fatbin::{Error, Result};

/// Refuses `what`, which has `len` elements, unless that is `expected`.
pub fn check_len(what: &str, len: usize, expected: usize) -> Result<()> {
    if len == expected {
        return Ok(());
    }
    let message = format!("{what} has {len} elements: give it {expected}");
    Err(Error::InvalidArgument(message))
}

/// Makes a launch's error name the line of our `instances!` that is missing, and not a kernel.
pub fn explain_unlisted(
    algorithm: &'static str,
    types: &[&'static str],
) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::BadCode(text) if text.contains("instances!") => {
            let types: Vec<_> = types.iter().copied().map(without_paths).collect();
            let types = types.join(", ");
            let line = format!("fatbin_primitives::instances!({algorithm}<{types}>);");
            let message = format!("these types have no code: add `{line}` to the kernel crate");
            Error::BadCode(message)
        }
        other => other,
    }
}

/// `Even<f32>` for `fatbin_primitives::binning::Even<f32>`, whose path a user could not write.
fn without_paths(type_name: &str) -> String {
    let paths = type_name.split_inclusive(['<', '[', ' ']);
    paths.filter_map(|path| path.rsplit("::").next()).collect()
}
