//! Finds a vendor's library and starts it, keeping every attempt for the report.

use std::ffi::c_void;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::discovery::{Attempt, Installation, Lookup};
use crate::{Error, Result, os};

static IS_ANNOUNCING: AtomicBool = AtomicBool::new(false);

/// From now on each library is named on stderr before it is loaded, since one that hangs or crashes leaves no report.
pub fn announce_libraries() {
    IS_ANNOUNCING.store(true, Relaxed);
}

pub struct Search {
    /// Names the one library to load in place of the search.
    pub variable: &'static str,
    /// In order. A bare name is left to the system's loader.
    pub paths: fn() -> Vec<PathBuf>,
    /// Fails only if the search should go on.
    pub start: fn(Lookup) -> Result<Installation, String>,
}

impl Search {
    pub fn run(&self) -> Installation {
        let named = std::env::var_os(self.variable).filter(|path| !path.is_empty());
        let is_named = named.is_some();
        let mut attempts = Vec::new();
        // With its position among the attempts. One that does not suit the kernel's driver is kept, for its error,
        // until a better one is found.
        let mut chosen = None;
        let paths = match named {
            Some(path) => vec![path.into()],
            None => (self.paths)(),
        };
        for path in paths {
            let library = path.display().to_string();
            if IS_ANNOUNCING.load(Relaxed) && (path.exists() || path.is_relative()) {
                // Unlike `eprintln!`, this does not panic if nobody reads it.
                let _ = writeln!(std::io::stderr(), "trying {library}");
            }
            let error = match self.load(&path) {
                Ok(installation) => {
                    let mismatch = installation.mismatch().map(Error::to_string);
                    if chosen.is_none() || mismatch.is_none() {
                        chosen = Some((attempts.len(), installation));
                    }
                    mismatch
                }
                Err(error) => {
                    let cause = error.strip_prefix(&format!("{library}: "));
                    Some(cause.unwrap_or(&error).to_owned())
                }
            };
            let is_found = error.is_none();
            attempts.push(Attempt { library, error });
            if is_found {
                break;
            }
        }
        let installation = match chosen {
            Some((position, installation)) => {
                attempts[position].error = None;
                installation
            }
            None => Installation::default(),
        };
        Installation {
            attempts,
            is_named,
            ..installation
        }
    }

    fn load(&self, path: &Path) -> Result<Installation, String> {
        // SAFETY: this runs the library's constructors; a driver is trusted as libc is.
        let library = unsafe { os::load(path) }?;
        // Drivers start threads and register exit handlers, so unloading one would crash.
        let library = std::mem::ManuallyDrop::new(library);
        (self.start)(&|name| {
            // SAFETY: only the address is taken here.
            let symbol = unsafe { library.get::<*const c_void>(name.as_bytes()) };
            symbol.ok().map(|symbol| *symbol)
        })
    }
}
