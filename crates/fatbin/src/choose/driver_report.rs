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
        let mut summary = self.status();
        for hint in &self.hints {
            summary += "; ";
            summary += hint;
        }
        summary
    }

    fn status(&self) -> String {
        let backend = self.backend;
        if self.library.is_none() {
            return match self.telling_failure() {
                Some((library, error)) => format!("{backend}: {library}: {error}"),
                None => format!("{backend}: no driver library found"),
            };
        }
        let runtime = match self.version {
            Some(version) => format!("{} {version}", self.vendor.runtime_name()),
            None => self.vendor.runtime_name().to_owned(),
        };
        let what = vendors::device_noun(self.vendor);
        match (&self.error, self.device_count) {
            (Some(error), _) => format!("{backend}: {runtime}: {error}"),
            (None, 0) => format!("{backend}: {runtime} reports no {what}"),
            (None, count) => {
                let plural = if count == 1 { "" } else { "s" };
                format!("{backend}: {runtime} reports {count} {what}{plural}")
            }
        }
    }

    /// A library and its error. One that is there and broken says more than the many that are not there.
    fn telling_failure(&self) -> Option<(&str, &str)> {
        for attempt in &self.attempts {
            let error = attempt.error.as_deref()?;
            if self.is_named || !os::is_absent(error) {
                return Some((&attempt.library, error));
            }
        }
        None
    }
}

impl fmt::Display for DriverReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.status())?;
        for hint in &self.hints {
            writeln!(f, "  note: {hint}")?;
        }
        for Attempt { library, error } in &self.attempts {
            match error {
                Some(error) => writeln!(f, "  tried {library}: {error}")?,
                None => writeln!(f, "  loaded {library}")?,
            }
        }
        Ok(())
    }
}
