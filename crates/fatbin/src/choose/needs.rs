use fatbin_format::TargetId;

use crate::kernels::{Library, Objects};
use crate::{Kernels, Result};

/// The code that a GPU must be able to run, to be chosen.
pub enum Needs<'a> {
    Own(&'a Objects),
    /// The program has no kernels but those of these libraries, which are at least one.
    Libraries(Vec<&'static Library>),
}

impl<'a> Needs<'a> {
    pub fn of(kernels: &'a Kernels) -> Result<Self> {
        let objects = kernels.objects()?;
        let stands_for_the_program = kernels.package.is_some() && objects.headers.is_empty();
        if stands_for_the_program && let Some(libraries) = Library::with_every_kernel() {
            return Ok(Self::Libraries(libraries));
        }
        Ok(Self::Own(objects))
    }

    /// All that there is code for.
    pub fn targets(&self) -> Vec<TargetId> {
        let lists = match self {
            Self::Own(objects) => vec![objects.headers.as_slice()],
            Self::Libraries(libraries) => {
                libraries.iter().map(|library| library.headers()).collect()
            }
        };
        let mut targets = Vec::new();
        for header in lists.into_iter().flatten() {
            if !targets.contains(&header.target) {
                targets.push(header.target.clone());
            }
        }
        targets
    }
}
