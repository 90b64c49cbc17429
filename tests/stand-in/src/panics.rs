//! Reports a panic of a kernel's CPU build as its GPU code would: by a code from the object's own list.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;

pub struct Site {
    file: PathBuf,
    line: u32,
    column: u32,
}

/// The kernels, the files, and each place as the number of a file, a line and a column.
type Lists = (Vec<String>, Vec<String>, Vec<(usize, u32, u32)>);

/// Where `run` panicked, if it did.
pub fn site_of(run: impl FnOnce()) -> Option<Site> {
    thread_local!(static SITE: RefCell<Option<Site>> = RefCell::default());
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|info| {
            SITE.set(info.location().map(|at| Site {
                file: at.file().into(),
                line: at.line(),
                column: at.column(),
            }));
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(run)).err()?;
    SITE.take()
}

/// `None` if the GPU code cannot panic there.
pub fn code_of(site: &Site, kernel: &str, lists: &[u8]) -> Option<u32> {
    let (kernels, files, places): Lists = rmp_serde::from_slice(lists).ok()?;
    let place = places.iter().position(|&(file, line, column)| {
        // The two builds spell the folders differently.
        let is_same_file = Path::new(&files[file]).file_name() == site.file.file_name();
        is_same_file && (line, column) == (site.line, site.column)
    })?;
    let position = kernels.iter().position(|name| name == kernel)?;
    u32::try_from(1 + place * kernels.len() + position).ok()
}
