//! The [segments](https://refspecs.linuxfoundation.org/elf/gabi4+/ch5.pheader.html) of an object, as a driver lays them
//! out in memory.

use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as LE, ReadRef, elf};

use super::Elf;
use crate::code_object::{Error, corrupt};

/// A loader reserves this much at most, so a lying segment cannot make it take all memory.
const MAX_IMAGE_BYTES: u64 = 4 << 30;
const MAX_SEGMENTS: usize = 64;

/// The loadable segments.
pub struct Image<'a> {
    segments: Vec<Segment<'a>>,
}

struct Segment<'a> {
    address: u64,
    /// In memory, where zeros follow the contents.
    size: u64,
    contents: &'a [u8],
}

impl<'a> Image<'a> {
    pub fn new(elf: &Elf, bytes: &'a [u8]) -> Result<Self, Error> {
        let headers = elf.program_headers(LE, bytes).map_err(corrupt)?;
        if headers.len() > MAX_SEGMENTS {
            return Err(corrupt("too many segments"));
        }
        let mut segments = Vec::new();
        for header in headers {
            let contents = header
                .data(LE, bytes)
                .map_err(|()| corrupt("a segment lies outside the file"))?;
            if header.p_type(LE) != elf::PT_LOAD {
                continue;
            }
            let address = header.p_vaddr(LE);
            let size = header.p_memsz(LE);
            let end = address.saturating_add(size);
            if size < contents.len() as u64 || end > MAX_IMAGE_BYTES {
                return Err(corrupt("a segment has an impossible size"));
            }
            segments.push(Segment {
                address,
                size,
                contents,
            });
        }
        Ok(Self { segments })
    }

    /// What the file has for these addresses, if one segment has them all.
    pub fn at(&self, address: u64, size: u64) -> Option<&'a [u8]> {
        self.segments.iter().find_map(|segment| {
            let offset = address.checked_sub(segment.address)?;
            segment.contents.read_bytes_at(offset, size).ok()
        })
    }

    pub fn holds(&self, address: u64, size: u64) -> bool {
        let end = address.saturating_add(size);
        let mut segments = self.segments.iter();
        segments.any(|segment| segment.address <= address && end <= segment.address + segment.size)
    }
}
