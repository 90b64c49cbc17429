//! The segments and symbols of an object, with every offset checked that a driver would follow.

use std::collections::BTreeMap;

use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, ReadRef, elf};

use super::Elf;
use crate::code_object::{Error, corrupt};

/// A loader reserves this much at most, so a lying segment cannot make it take all memory.
const MAX_IMAGE_BYTES: u64 = 4 << 30;
/// No real symbol is longer. Without a limit, many symbols that share one long name would take for ever.
pub const MAX_NAME_BYTES: u64 = 4096;

/// The loadable segments, as a driver lays them out.
pub struct Image<'a> {
    /// Address, size in memory and contents.
    segments: Vec<(u64, u64, &'a [u8])>,
}

impl<'a> Image<'a> {
    pub fn new(elf: &Elf, bytes: &'a [u8]) -> Result<Self, Error> {
        const MAX_SEGMENTS: usize = 64;
        let headers = elf.program_headers(LE, bytes).map_err(corrupt)?;
        if headers.len() > MAX_SEGMENTS {
            return Err(corrupt("too many segments"));
        }
        let mut segments = Vec::new();
        for segment in headers {
            let contents = segment
                .data(LE, bytes)
                .map_err(|()| corrupt("a segment lies outside the file"))?;
            let (address, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
            if segment.p_type(LE) == elf::PT_LOAD {
                if size < contents.len() as u64 || address.saturating_add(size) > MAX_IMAGE_BYTES {
                    return Err(corrupt("a segment has an impossible size"));
                }
                segments.push((address, size, contents));
            }
        }
        Ok(Self { segments })
    }

    pub fn at(&self, address: u64, size: u64) -> Option<&'a [u8]> {
        self.segments.iter().find_map(|&(start, _, contents)| {
            contents
                .read_bytes_at(address.checked_sub(start)?, size)
                .ok()
        })
    }

    fn holds(&self, address: u64, size: u64) -> bool {
        self.segments
            .iter()
            .any(|&(start, len, _)| start <= address && address.saturating_add(size) <= start + len)
    }
}

pub struct Symbols<'a> {
    /// Address and size.
    pub defined: BTreeMap<&'a str, (u64, u64)>,
    pub undefined: Vec<String>,
}

impl<'a> Symbols<'a> {
    /// Also checks the section table, which drivers walk to find the symbols and the relocations.
    pub fn new(elf: &Elf, bytes: &'a [u8], image: &Image) -> Result<Self, Error> {
        const MAX_SECTIONS: usize = 1024;
        let sections = elf.sections(LE, bytes).map_err(corrupt)?;
        if sections.len() > MAX_SECTIONS {
            return Err(corrupt("too many sections"));
        }
        let table = sections
            .symbols(LE, bytes, elf::SHT_DYNSYM)
            .map_err(corrupt)?;
        for section in sections.iter() {
            section.data(LE, bytes).map_err(corrupt)?;
            sections.section_name(LE, section).map_err(corrupt)?;
            sections
                .section(section.link(LE))
                .map(drop)
                .or_else(|error| match section.sh_link(LE) {
                    0 => Ok(()),
                    _ => Err(corrupt(error)),
                })?;
            let relocations = section
                .rela(LE, bytes)
                .map_err(corrupt)?
                .filter(|(_, link)| *link == table.section());
            let is_inside = |rela: &elf::Rela64<LE>| {
                image.holds(rela.r_offset(LE), 4) && (rela.r_sym(LE, false) as usize) < table.len()
            };
            if !relocations.is_none_or(|(relocations, _)| relocations.iter().all(is_inside)) {
                return Err(corrupt("a relocation points outside the object"));
            }
        }
        let strings = sections
            .section(table.string_section())
            .and_then(|section| section.data(LE, bytes))
            .map_err(corrupt)?;
        let mut symbols = Self {
            defined: BTreeMap::new(),
            undefined: Vec::new(),
        };
        for symbol in table.iter().skip(1) {
            let start = u64::from(symbol.st_name(LE));
            let name = strings
                .read_bytes_at_until(start..(start + MAX_NAME_BYTES).min(strings.len() as u64), 0);
            let name = name
                .ok()
                .and_then(|name| str::from_utf8(name).ok())
                .ok_or_else(|| corrupt("a symbol has no name"))?;
            let (address, size) = (symbol.st_value(LE), symbol.st_size(LE));
            if symbol.is_undefined(LE) {
                symbols
                    .undefined
                    .extend((symbols.undefined.len() < 100).then(|| name.to_owned()));
            } else if symbol.st_shndx(LE) == elf::SHN_ABS || image.holds(address, size) {
                symbols.defined.insert(name, (address, size));
            } else {
                return Err(corrupt("a symbol lies outside the object"));
            }
        }
        Ok(symbols)
    }
}
