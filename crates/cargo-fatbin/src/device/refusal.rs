//! Words the stage's errors.

use anyhow::anyhow;
use fatbin_codegen::{Error, Target};

use crate::output::join;

/// Names the kernels at fault, and the target that was being built.
pub fn explain(error: Error, target: &Target) -> anyhow::Error {
    let Error::Refused { kernels, fault } = error else {
        return error.into();
    };
    let id = target.id();
    if kernels.is_empty() {
        return anyhow!("cannot build for {id}: {fault}");
    }
    let names = join(kernels.iter().map(|name| format!("`{name}`")), " with ");
    anyhow!("kernel {names} cannot be built for {id}: {fault}")
}
