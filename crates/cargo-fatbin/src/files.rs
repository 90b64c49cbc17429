//! Reading, writing and locking files so that a crash leaves none half written.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn sha256_of_file(path: &Path) -> std::io::Result<String> {
    let mut hasher = Sha256::new();
    // A device or a pipe might never end.
    if path.metadata()?.is_file() {
        std::io::copy(&mut File::open(path)?, &mut hasher)?;
    }
    Ok(format!("{:x}", hasher.finalize()))
}

/// Refuses a file of more than `limit_mib` MiB, and does not read on for ever from a device.
pub fn read_limited(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let limit = limit_mib << 20;
        let too_large = format!("it is larger than the limit of {limit_mib} MiB");
        ensure!(file.metadata()?.len() <= limit, too_large);
        let mut bytes = Vec::new();
        file.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, too_large);
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Puts `bytes` at `path` in one step. A link there is replaced, not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        create_folder(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Held until it is dropped or the process dies.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Locks `folder`, creating it, and says so if that means waiting.
    pub fn folder(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let lock = || {
            let file = File::open(folder)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    crate::output::note(format_args!(
                        "waiting for another build to finish with {}",
                        folder.display()
                    ));
                    file.lock()?;
                }
                other => other?,
            }
            std::io::Result::Ok(Self { _file: file })
        };
        lock().with_context(|| format!("cannot lock {}", folder.display()))
    }
}
