//! Keeps compiled kernels between runs. Whatever goes wrong here costs the time to compile, and nothing else.
//!
//! A file is named by the hash of its key. It holds a *seal*, which is the hash of that name and of the binary, and then
//! the binary. A driver is never given bytes that fail their seal, since it might crash on them.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::os;

const SEAL_BYTES: usize = 32;
/// Beyond this, the oldest files go.
const MAX_BYTES: u64 = 256 << 20;

pub struct Entry {
    /// `None` if this user has no folder for caches.
    folder: Option<PathBuf>,
    name: String,
}

impl Entry {
    /// `key` is all that the binary is made from.
    pub fn of(key: &[&[u8]]) -> Self {
        let named = os::variables::absolute_path_in("FATBIN_CACHE_DIR");
        let of_fatbin = named.or_else(|| Some(os::cache_folder()?.join("fatbin")));
        Self::in_folder(of_fatbin.map(|folder| folder.join("opencl")), key)
    }

    fn in_folder(folder: Option<PathBuf>, key: &[&[u8]]) -> Self {
        let mut hasher = Sha256::new();
        for part in key {
            hasher.update(part.len().to_le_bytes());
            hasher.update(part);
        }
        let name = format!("{:x}", hasher.finalize());
        Self { folder, name }
    }

    fn seal(&self, binary: &[u8]) -> [u8; SEAL_BYTES] {
        Sha256::new_with_prefix(&self.name)
            .chain_update(binary)
            .finalize()
            .into()
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let file = fs::read(self.folder.as_ref()?.join(&self.name)).ok()?;
        let (seal, binary) = file.split_first_chunk()?;
        (*seal == self.seal(binary)).then(|| binary.to_vec())
    }

    /// Programs that write one entry at once can only make it fail its seal.
    pub fn write(&self, binary: &[u8]) {
        let Some(folder) = &self.folder else {
            return;
        };
        let file = [&self.seal(binary), binary].concat();
        let store = || {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(&self.name), file)?;
            trim(folder, MAX_BYTES)
        };
        let _ = store();
    }
}

/// Keeps the newest files that fit `max_bytes` together.
fn trim(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let describe = |entry: io::Result<DirEntry>| -> io::Result<(SystemTime, u64, PathBuf)> {
        let entry = entry?;
        let facts = entry.metadata()?;
        Ok((facts.modified()?, facts.len(), entry.path()))
    };
    let mut files = Vec::from_iter(fs::read_dir(folder)?.flat_map(describe));
    files.sort();
    let mut bytes = 0;
    for (_, len, path) in files.into_iter().rev() {
        bytes += len;
        if bytes > max_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_entry_is_read_only_under_its_key_and_whole() {
        let folder = tempfile::tempdir().unwrap();
        let entry = |key: &[&[u8]]| Entry::in_folder(Some(folder.path().into()), key);
        let (ours, other) = (entry(&[b"ab", b"c"]), entry(&[b"a", b"bc"]));
        ours.write(b"binary");
        assert_eq!(ours.read().unwrap(), b"binary");

        let path = folder.path().join(&ours.name);
        fs::copy(&path, folder.path().join(&other.name)).unwrap();
        assert_eq!(other.read(), None);
        let whole = fs::read(&path).unwrap();
        for len in 0..whole.len() {
            fs::write(&path, &whole[..len]).unwrap();
            assert_eq!(ours.read(), None);
        }
    }

    #[test]
    fn the_oldest_files_go_first() {
        let folder = tempfile::tempdir().unwrap();
        for (name, age) in [("a", 20), ("b", 30), ("c", 10)] {
            let file = fs::File::create(folder.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age))
                .unwrap();
        }
        trim(folder.path(), 250).unwrap();
        let exist = ["a", "b", "c"].map(|name| folder.path().join(name).exists());
        assert_eq!(exist, [true, false, true]);
    }
}
