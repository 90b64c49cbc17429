//! Memory of other GPUs and of other processes. What can be exported is a file, which an importer maps too.

use std::fs::{self, File};
use std::ops::Range;
use std::path::PathBuf;

use memmap2::MmapRaw;

use crate::calls::require;
use crate::machine::{INVALID_VALUE, Machine, Outcome, Thing, Vendor};

const PEER_IS_UNSUPPORTED: i32 = 217;
const PEER_IS_ENABLED_ALREADY: i32 = 704;
const EXPORT_GRAIN_BYTES: usize = 2 << 20;

pub struct Mapped {
    pub range: Range<usize>,
    origin: Origin,
}

enum Origin {
    Own {
        number: u64,
        _mapping: MmapRaw,
    },
    /// The exporter sees from the mark that its memory is open.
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

fn folder() -> Option<PathBuf> {
    std::env::var_os("STAND_IN_EXPORTS").map(PathBuf::from)
}

fn map(file: &File) -> (Range<usize>, MmapRaw) {
    let mapping = MmapRaw::map_raw(file).unwrap();
    let start = mapping.as_mut_ptr().expose_provenance();
    (start..start + mapping.len(), mapping)
}

/// CUDA can export any allocation, and here only one of whole blocks.
pub fn may_be_exported(bytes: usize) -> bool {
    folder().is_some() && bytes.is_multiple_of(EXPORT_GRAIN_BYTES)
}

impl Machine {
    fn island(&self, ordinal: i32) -> Outcome<u64> {
        Ok(self.gpu(ordinal)?["island"].as_u64().unwrap_or(0))
    }

    pub fn can_reach(&self, from: i32, to: i32) -> Outcome<bool> {
        Ok(from != to && self.island(from)? == self.island(to)?)
    }

    pub fn has_remote_atomics(&self, ordinal: i32) -> Outcome<bool> {
        Ok(self.gpu(ordinal)?["atomics"] != false)
    }

    pub fn enable_peer(&mut self, peer: usize) -> Outcome {
        let link = (self.current()?, peer);
        let is_linked = self.can_reach(link.0 as i32, peer as i32)?;
        require(is_linked, "a peer is enabled that is out of reach")?;
        if self.peers.contains(&link) {
            return Err(PEER_IS_ENABLED_ALREADY);
        }
        self.peers.push(link);
        Ok(())
    }

    /// It holds junk.
    pub fn allocate_for_export(&mut self, bytes: usize) -> Outcome<usize> {
        let (free, _) = self.memory(self.current()?);
        if bytes > free {
            return Err(2);
        }
        let number = u64::from(std::process::id()) << 32 | self.tick() as u64;
        let path = folder().expect("a folder").join(number.to_string());
        fs::write(&path, vec![0x55; bytes]).unwrap();
        let (range, _mapping) = map(&File::options().read(true).write(true).open(path).unwrap());
        let origin = Origin::Own { number, _mapping };
        self.add(Thing::Mapped(Mapped { range, origin }))
    }

    pub fn export(&mut self, address: usize) -> Outcome<Handle> {
        let island = self.island(self.current()? as i32)?;
        let Thing::Mapped(Mapped {
            origin: Origin::Own { number, .. },
            ..
        }) = *self.get(address)?
        else {
            require(false, "an export is coarse-grained, or part of a block")?;
            unreachable!()
        };
        Ok(Handle {
            number,
            island,
            unused: [0; _],
        })
    }

    pub fn import(&mut self, handle: Handle, flags: u32) -> Outcome<usize> {
        let is_old_hip = self.vendor == Vendor::Hip && self.version < 505;
        if flags != u32::from(!is_old_hip) {
            return Err(INVALID_VALUE);
        }
        let is_own = handle.number >> 32 == u64::from(std::process::id());
        require(!is_own, "a process imports its own memory")?;
        if handle.island != self.island(self.current()? as i32)? {
            return Err(PEER_IS_UNSUPPORTED);
        }
        let path = folder().expect("a folder").join(handle.number.to_string());
        require(path.exists(), "freed memory is imported")?;
        let mark = path.with_extension(format!("{}-{}", std::process::id(), self.tick()));
        fs::write(&mark, "").unwrap();
        let (range, _mapping) = map(&File::options().read(true).write(true).open(path).unwrap());
        let origin = Origin::Imported { mark, _mapping };
        self.add(Thing::Mapped(Mapped { range, origin }))
    }

    pub fn register(&mut self, range: Range<usize>) -> Outcome {
        let is_whole_pages = (range.start | range.end).is_multiple_of(4096);
        require(is_whole_pages, "a part of a page is registered")?;
        let origin = Origin::Registered;
        self.add(Thing::Mapped(Mapped { range, origin })).map(drop)
    }

    pub fn is_registered(&mut self, address: usize) -> bool {
        let thing = self.things.get(&address);
        matches!(thing, Some((_, Thing::Mapped(mapped))) if matches!(mapped.origin, Origin::Registered))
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
            let folder = folder().expect("a folder");
            fs::remove_file(folder.join(number.to_string())).unwrap();
            let mut files = fs::read_dir(folder)
                .unwrap()
                .map(|file| file.unwrap().path());
            let is_open = files.any(|file| file.file_stem().unwrap() == &*number.to_string());
            require(
                !is_open,
                "memory is freed while another process has it open",
            )
        }
        (Some(Origin::Imported { mark, .. }), Release::Close) => {
            fs::remove_file(mark).unwrap();
            Ok(())
        }
        _ => require(false, "memory is given up with the wrong call"),
    }
}
