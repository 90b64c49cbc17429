//! Memory of other GPUs and of other processes. What can be exported is a file, which an importer maps too.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::MmapRaw;

use crate::codes::{
    INVALID_VALUE, OUT_OF_MEMORY, Outcome, PEER_IS_ENABLED_ALREADY, PEER_IS_UNSUPPORTED,
};
use crate::log::{require, violation};
use crate::machine::{Machine, Thing};
use crate::memory::JUNK;
use crate::setup::{Vendor, folder_of_exports};

const PAGE_BYTES: usize = 4096;
const EXPORT_GRAIN_BYTES: usize = 2 << 20;

pub struct Mapped {
    pub range: Range<usize>,
    origin: Origin,
}

enum Origin {
    Own {
        /// The name of its file. The upper half is the ID of this process.
        number: u64,
        _mapping: MmapRaw,
    },
    /// The mark is an empty file, named after the memory's, from which the exporter sees that it is open.
    Imported {
        mark: PathBuf,
        _mapping: MmapRaw,
    },
    Registered,
}

/// The driver's 64 bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Handle {
    number: u64,
    island: u64,
    unused: [u64; 6],
}

fn file_of(number: u64) -> PathBuf {
    let folder = folder_of_exports().expect("a folder");
    folder.join(number.to_string())
}

fn map(path: &Path) -> (Range<usize>, MmapRaw) {
    let file = File::options().read(true).write(true).open(path).unwrap();
    let mapping = MmapRaw::map_raw(&file).unwrap();
    let start = mapping.as_mut_ptr().expose_provenance();
    (start..start + mapping.len(), mapping)
}

/// CUDA can export any allocation, and here only one of whole blocks.
pub fn may_be_exported(bytes: usize) -> bool {
    folder_of_exports().is_some() && bytes.is_multiple_of(EXPORT_GRAIN_BYTES)
}

impl Machine {
    fn current_island(&self) -> Outcome<u64> {
        let current = self.current()?;
        Ok(self.gpu(current as i32)?.island())
    }

    pub fn can_reach(&self, from: i32, to: i32) -> Outcome<bool> {
        Ok(from != to && self.gpu(from)?.island() == self.gpu(to)?.island())
    }

    pub fn enable_peer(&mut self, peer: usize) -> Outcome {
        let current = self.current()?;
        let link = (current, peer);
        let is_linked = self.can_reach(current as i32, peer as i32)?;
        require(is_linked, "a peer is enabled that is out of reach")?;
        if self.peers.contains(&link) {
            return Err(PEER_IS_ENABLED_ALREADY);
        }
        self.peers.push(link);
        Ok(())
    }

    /// It holds junk.
    pub fn allocate_for_export(&mut self, bytes: usize) -> Outcome<usize> {
        if bytes > self.free_bytes(self.current()?) {
            return Err(OUT_OF_MEMORY);
        }
        let number = u64::from(std::process::id()) << 32 | self.tick() as u64;
        let path = file_of(number);
        fs::write(&path, vec![JUNK; bytes]).unwrap();
        let (range, _mapping) = map(&path);
        let origin = Origin::Own { number, _mapping };
        self.add(Thing::Mapped(Mapped { range, origin }))
    }

    pub fn export(&mut self, address: usize) -> Outcome<Handle> {
        let island = self.current_island()?;
        let Thing::Mapped(Mapped {
            origin: Origin::Own { number, .. },
            ..
        }) = *self.get(address)?
        else {
            return Err(violation("an export is coarse-grained, or part of a block"));
        };
        Ok(Handle {
            number,
            island,
            unused: [0; _],
        })
    }

    pub fn import(&mut self, handle: Handle, flags: u32) -> Outcome<usize> {
        let is_old_hip = self.vendor == Vendor::Hip && self.setup.version < 505;
        if flags != u32::from(!is_old_hip) {
            return Err(INVALID_VALUE);
        }
        let is_own = handle.number >> 32 == u64::from(std::process::id());
        require(!is_own, "a process imports its own memory")?;
        if handle.island != self.current_island()? {
            return Err(PEER_IS_UNSUPPORTED);
        }
        let path = file_of(handle.number);
        require(path.exists(), "freed memory is imported")?;
        let mark = path.with_extension(format!("{}-{}", std::process::id(), self.tick()));
        fs::write(&mark, "").unwrap();
        let (range, _mapping) = map(&path);
        let origin = Origin::Imported { mark, _mapping };
        self.add(Thing::Mapped(Mapped { range, origin }))
    }

    pub fn register(&mut self, range: Range<usize>) -> Outcome {
        let is_whole_pages = (range.start | range.end).is_multiple_of(PAGE_BYTES);
        require(is_whole_pages, "a part of a page is registered")?;
        let origin = Origin::Registered;
        self.add(Thing::Mapped(Mapped { range, origin })).map(drop)
    }

    pub fn is_registered(&self, address: usize) -> bool {
        let Some(Thing::Mapped(mapped)) = self.find(address) else {
            return false;
        };
        matches!(mapped.origin, Origin::Registered)
    }
}

/// How a call claims to give memory up.
#[derive(Clone, Copy)]
pub enum Release {
    Free,
    Close,
    Unregister,
}

pub fn release(thing: Thing, how: Release) -> Outcome {
    let origin = match thing {
        Thing::Mapped(mapped) => Some(mapped.origin),
        _ => None,
    };
    match (origin, how) {
        (None, Release::Free) | (Some(Origin::Registered), Release::Unregister) => Ok(()),
        (Some(Origin::Own { number, .. }), Release::Free) => {
            fs::remove_file(file_of(number)).unwrap();
            let otherwise = "memory is freed while another process has it open";
            require(!has_marks(number), otherwise)
        }
        (Some(Origin::Imported { mark, .. }), Release::Close) => {
            fs::remove_file(mark).unwrap();
            Ok(())
        }
        _ => Err(violation("memory is given up with the wrong call")),
    }
}

/// Whether an importer has left its mark for a file that has been removed.
fn has_marks(number: u64) -> bool {
    let name = number.to_string();
    let folder = folder_of_exports().expect("a folder");
    let mut files = fs::read_dir(folder).unwrap();
    files.any(|file| file.unwrap().path().file_stem().unwrap() == name.as_str())
}
