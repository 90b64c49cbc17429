//! The folders in which fixtures are built.
//!
//! A project's path is among rustc's flags, so at a new path cargo compiles every dependency again. Fixtures therefore
//! take turns at a few paths.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, LazyLock, Mutex};

use super::kept;

/// More would let more tests run at once, but each compiles the dependencies once.
const PLACES: usize = 2;

static FREE: LazyLock<Mutex<Vec<Folders>>> =
    LazyLock::new(|| Mutex::new((0..PLACES).map(Folders::new).collect()));
static ONE_IS_FREE: Condvar = Condvar::new();

#[derive(Clone)]
struct Folders {
    project: PathBuf,
    target: PathBuf,
}

impl Folders {
    fn new(number: usize) -> Self {
        // Only its name is kept: the folder exists while a test has it.
        let unique = tempfile::Builder::new().prefix("a project ").tempdir();
        Self {
            project: unique.unwrap().path().to_owned(),
            target: kept(&format!("fixtures-{number}")),
        }
    }
}

/// An empty folder for a project, and a target folder in which others have been built. No other test has them meanwhile.
pub struct Place(Folders);

impl Place {
    /// Waits until one is free.
    pub fn take() -> Self {
        let free = FREE.lock().unwrap();
        let waited = ONE_IS_FREE.wait_while(free, |free| free.is_empty());
        let folders = waited.unwrap().pop().unwrap();
        let place = Self(folders);
        fs::create_dir(place.project()).unwrap();
        place
    }

    pub fn project(&self) -> &Path {
        &self.0.project
    }

    pub fn target(&self) -> &Path {
        &self.0.target
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        // If this fails, so does the next `take`.
        let _ = fs::remove_dir_all(self.project());
        FREE.lock().unwrap().push(self.0.clone());
        ONE_IS_FREE.notify_one();
    }
}
