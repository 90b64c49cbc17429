//! Windows.
//!
//! Its usual search for a DLL includes the program's folder, the working folder and `PATH`, where a download could
//! pose as a driver. So every load says where to look.
//! See <https://learn.microsoft.com/windows/win32/dlls/dynamic-link-library-security>.

pub mod amd;
pub mod intel;
pub mod nvidia;

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};

use libloading::Library;
use libloading::os::windows::{
    LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, LOAD_LIBRARY_SEARCH_SYSTEM32, Library as Dll,
};

const NOT_FOUND: &str = "there is no such DLL";
/// `ERROR_MOD_NOT_FOUND`, which is also the error if a DLL that it imports is absent.
const MODULE_NOT_FOUND: i32 = 126;

/// A bare name is looked for in System32 alone, unless the process has loaded it already.
///
/// # Safety
/// The library's constructors must be sound to run in this process.
pub unsafe fn load(path: &Path) -> Result<Library, String> {
    let is_bare = path.components().count() == 1;
    let (path, places) = if is_bare {
        (path.to_owned(), LOAD_LIBRARY_SEARCH_SYSTEM32)
    } else {
        // Windows takes neither a relative path nor `/` with these flags.
        let whole = std::path::absolute(path).map_err(|error| error.to_string())?;
        let places = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32;
        (whole, places)
    };
    // SAFETY: the library's constructors, which this runs, are sound to run in this process.
    let loaded = unsafe { Dll::load_with_flags(&path, places) };
    let is_there = !is_bare && path.exists();
    loaded
        .map(Library::from)
        .map_err(|error| describe(&error, is_there))
}

fn describe(error: &libloading::Error, is_there: bool) -> String {
    let cause = error.source().unwrap_or(error);
    let code = cause.downcast_ref().and_then(io::Error::raw_os_error);
    match code {
        Some(MODULE_NOT_FOUND) if is_there => {
            "a DLL that it needs is neither beside it nor in System32".into()
        }
        Some(MODULE_NOT_FOUND) => NOT_FOUND.into(),
        _ => cause.to_string(),
    }
}

/// Where a user's programs keep what they can make again.
pub fn cache_folder() -> Option<PathBuf> {
    super::variables::absolute_path_in("LOCALAPPDATA")
}

/// Whether an error of [`load`] only says that there is no such file.
pub fn is_absent(error: &str) -> bool {
    error == NOT_FOUND
}

/// Windows gives large pages only to accounts with a special right.
pub fn ask_for_huge_pages(_start: *mut u8, _bytes: usize) {}
