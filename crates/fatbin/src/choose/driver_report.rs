//! What was found of one vendor's driver, and what may keep it from showing a GPU.

use std::fmt;

use fatbin_format::{Vendor, Version};
use serde::Serialize;

use super::vendors;
use crate::discovery::{Attempt, backend_name};
use crate::os;

/// It displays as a line of status, then the hints and each library that was tried.
#[derive(Debug, Serialize)]
pub struct DriverReport {
    backend: &'static str,
    #[serde(skip)]
    vendor: Vendor,
    library: Option<String>,
    version: Option<Version>,
    device_count: usize,
    error: Option<String>,
    hints: Vec<String>,
    attempts: Vec<Attempt>,
    #[serde(skip)]
    is_named: bool,
}

impl DriverReport {
    /// It loads the library of every vendor.
    pub fn all() -> Vec<Self> {
        Vendor::ALL.map(Self::of).into()
    }

    pub(super) fn of(vendor: Vendor) -> Self {
        let installation = vendors::installation(vendor);
        let in_use = installation
            .attempts
            .iter()
            .find(|attempt| attempt.error.is_none());
        Self {
            backend: backend_name(vendor),
            vendor,
            library: in_use.map(|attempt| attempt.library.clone()),
            version: installation.version,
            device_count: installation.gpus.len(),
            error: installation.failure.as_ref().map(ToString::to_string),
            hints: vendors::hints(vendor, installation),
            attempts: installation.attempts.clone(),
            is_named: installation.is_named,
        }
    }

    pub(super) fn needs_attention(&self) -> bool {
        self.error.is_some() || !self.hints.is_empty()
    }

    pub(super) fn summary(&self) -> String {
        std::iter::once(self.status())
            .chain(self.hints.iter().cloned())
            .collect::<Vec<_>>()
            .join("; ")
    }

    fn status(&self) -> String {
        let backend = self.backend;
        if self.library.is_none() {
            // A library that is there and broken says more than the many that are not there.
            let is_absent =
                |attempt: &&Attempt| attempt.error.as_deref().is_some_and(os::is_absent);
            return match self
                .attempts
                .iter()
                .find(|attempt| self.is_named || !is_absent(attempt))
            {
                Some(Attempt {
                    library,
                    error: Some(error),
                }) => format!("{backend}: {library}: {error}"),
                _ => format!("{backend}: no driver library found"),
            };
        }
        let runtime = format!(
            "{}{}",
            self.vendor.runtime_name(),
            self.version
                .map_or(String::new(), |version| format!(" {version}"))
        );
        let what = vendors::device_noun(self.vendor);
        match (&self.error, self.device_count) {
            (Some(error), _) => format!("{backend}: {runtime}: {error}"),
            (None, 0) => format!("{backend}: {runtime} reports no {what}"),
            (None, count) => format!(
                "{backend}: {runtime} reports {count} {what}{}",
                if count == 1 { "" } else { "s" }
            ),
        }
    }
}

impl fmt::Display for DriverReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.status())?;
        self.hints
            .iter()
            .try_for_each(|hint| writeln!(f, "  note: {hint}"))?;
        self.attempts
            .iter()
            .try_for_each(|Attempt { library, error }| match error {
                Some(error) => writeln!(f, "  tried {library}: {error}"),
                None => writeln!(f, "  loaded {library}"),
            })
    }
}
