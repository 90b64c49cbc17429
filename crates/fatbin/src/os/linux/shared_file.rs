//! Memory that processes share.
//!
//! It is a file with no name in any folder, so it ends with its last user, however that ends. Others open it through
//! its maker's `/proc/PID/fd`. See <https://man7.org/linux/man-pages/man2/memfd_create.2.html>.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::AsRawFd;

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

use super::FileName;

/// A file that is mapped whole.
pub struct SharedFile {
    mapping: MmapRaw,
    file: File,
    name: FileName,
}

impl SharedFile {
    /// It is full of zeros.
    pub fn create(bytes: usize) -> io::Result<Self> {
        // Linux would give it, and kill some process once the pages are used.
        if bytes as u64 > memory_and_swap_bytes() {
            return Err(ErrorKind::OutOfMemory.into());
        }
        let token = RandomState::new().hash_one(std::process::id());
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let file = File::from(memfd_create(label(token), flags)?);
        file.set_len(bytes as u64)?;
        // To use a page that has been cut off is a bus error.
        fcntl_add_seals(&file, SealFlags::SHRINK)?;
        let name = FileName {
            process: std::process::id(),
            descriptor: file.as_raw_fd() as u32,
            token,
        };
        Self::map(file, name)
    }

    /// It holds a shared lock. The error is `NotFound` if the maker has dropped the file.
    pub fn open(name: FileName) -> io::Result<Self> {
        let path = format!("/proc/{}/fd/{}", name.process, name.descriptor);
        // The descriptor may be a device's by now, and merely to open that can do harm.
        check_label(&path, name.token)?;
        let file = File::options().read(true).write(true).open(&path)?;
        check_label(&format!("/proc/self/fd/{}", file.as_raw_fd()), name.token)?;
        file.lock_shared()?;
        // The maker may have had its own lock first, and dropped the file under that.
        check_label(&path, name.token)?;
        Self::map(file, name)
    }

    fn map(file: File, name: FileName) -> io::Result<Self> {
        let mapping = MmapRaw::map_raw(&file)?;
        Ok(Self {
            mapping,
            file,
            name,
        })
    }

    pub fn name(&self) -> FileName {
        self.name
    }

    /// Where it is in this process.
    pub fn addresses(&self) -> Range<usize> {
        let start = self.mapping.as_mut_ptr().expose_provenance();
        start..start + self.mapping.len()
    }

    /// For its maker: `true` if nobody else has it open, and then nobody will.
    pub fn shut_out_others(&self) -> bool {
        self.file.try_lock().is_ok()
    }
}

fn label(token: u64) -> String {
    format!("fatbin-{token:016x}")
}

fn check_label(link: &str, token: u64) -> io::Result<()> {
    let target = fs::read_link(link)?;
    if target.to_string_lossy().contains(&label(token)) {
        return Ok(());
    }
    Err(ErrorKind::NotFound.into())
}

fn memory_and_swap_bytes() -> u64 {
    let system = rustix::system::sysinfo();
    (system.totalram + system.totalswap) * u64::from(system.mem_unit)
}
