//! Linux. Other Unix systems get the same, find no driver, and run kernels on the CPU.

pub mod amd;
mod files;
pub mod intel;
pub mod nvidia;

use std::path::{Path, PathBuf};

use libloading::Library;

/// # Safety
/// The library's constructors must be sound to run in this process.
pub unsafe fn load(path: &Path) -> Result<Library, String> {
    // SAFETY: the library's constructors, which this runs, are sound to run in this process.
    let loaded = unsafe { Library::new(path) };
    loaded.map_err(|error| error.to_string())
}

/// Where a user's programs keep what they can make again.
pub fn cache_folder() -> Option<PathBuf> {
    let named = super::variables::absolute_path_in("XDG_CACHE_HOME");
    named.or_else(|| Some(std::env::home_dir()?.join(".cache")))
}

/// Whether an error of [`load`] only says that there is no such file.
pub fn is_absent(error: &str) -> bool {
    error.starts_with("cannot open shared object file")
}

/// Else the first use of each 4 KiB takes a page fault, which costs more than most kernels do with it.
#[cfg(target_os = "linux")]
pub fn ask_for_huge_pages(start: *mut u8, bytes: usize) {
    use rustix::mm::{Advice, madvise};

    const PAGE_BYTES: usize = 2 << 20;
    let skipped = start.align_offset(PAGE_BYTES);
    let whole = bytes.saturating_sub(skipped) / PAGE_BYTES * PAGE_BYTES;
    if whole > 0 {
        // SAFETY: the range is in the allocation, and this advice changes no byte. A system may ignore it.
        let _ = unsafe { madvise(start.add(skipped).cast(), whole, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn ask_for_huge_pages(_start: *mut u8, _bytes: usize) {}
