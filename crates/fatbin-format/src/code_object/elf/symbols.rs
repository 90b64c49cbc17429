//! The [symbols](https://refspecs.linuxfoundation.org/elf/gabi4+/ch4.symtab.html) of an object, with every offset
//! checked that a driver would follow.

use std::collections::BTreeMap;

use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, ReadRef, elf};

use super::Elf;
use super::image::Image;
use crate::code_object::{Error, corrupt};

/// No real symbol is longer. Without a limit, many symbols that share one long name would take for ever.
pub const MAX_NAME_BYTES: u64 = 4096;
const MAX_SECTIONS: usize = 1024;
const MAX_UNDEFINED_LISTED: usize = 100;
/// A relocation writes this much at least.
const RELOCATED_BYTES: u64 = 4;

pub struct Symbols<'a> {
    /// Address and size.
    pub defined: BTreeMap<&'a str, (u64, u64)>,
    pub undefined: Vec<String>,
}

impl<'a> Symbols<'a> {
    /// Also checks the section table, which drivers walk to find the symbols and the relocations.
    pub fn new(elf: &Elf, bytes: &'a [u8], image: &Image) -> Result<Self, Error> {
        let sections = elf.sections(LE, bytes).map_err(corrupt)?;
        if sections.len() > MAX_SECTIONS {
            return Err(corrupt("too many sections"));
        }
        let table = sections
            .symbols(LE, bytes, elf::SHT_DYNSYM)
            .map_err(corrupt)?;
        check_sections(&sections, &table, bytes, image)?;
        let strings = sections
            .section(table.string_section())
            .and_then(|section| section.data(LE, bytes))
            .map_err(corrupt)?;

        let mut symbols = Self {
            defined: BTreeMap::new(),
            undefined: Vec::new(),
        };
        // The first entry of a table is no symbol.
        for symbol in table.iter().skip(1) {
            let name = name_at(symbol.st_name(LE), strings)
                .ok_or_else(|| corrupt("a symbol has no name"))?;
            let address = symbol.st_value(LE);
            let size = symbol.st_size(LE);
            if symbol.is_undefined(LE) {
                if symbols.undefined.len() < MAX_UNDEFINED_LISTED {
                    symbols.undefined.push(name.to_owned());
                }
            } else if symbol.st_shndx(LE) == elf::SHN_ABS || image.holds(address, size) {
                symbols.defined.insert(name, (address, size));
            } else {
                return Err(corrupt("a symbol lies outside the object"));
            }
        }
        Ok(symbols)
    }
}

fn name_at(offset: u32, strings: &[u8]) -> Option<&str> {
    let start = u64::from(offset);
    let limit = (start + MAX_NAME_BYTES).min(strings.len() as u64);
    let name = strings.read_bytes_at_until(start..limit, 0).ok()?;
    str::from_utf8(name).ok()
}

fn check_sections(
    sections: &SectionTable<Elf>,
    symbols: &SymbolTable<Elf>,
    bytes: &[u8],
    image: &Image,
) -> Result<(), Error> {
    for section in sections.iter() {
        section.data(LE, bytes).map_err(corrupt)?;
        sections.section_name(LE, section).map_err(corrupt)?;
        if section.sh_link(LE) != 0 {
            sections.section(section.link(LE)).map_err(corrupt)?;
        }

        let Some((relocations, their_symbols)) = section.rela(LE, bytes).map_err(corrupt)? else {
            continue;
        };
        if their_symbols != symbols.section() {
            continue;
        }
        for relocation in relocations {
            let is_mips = false;
            let has_symbol = (relocation.r_sym(LE, is_mips) as usize) < symbols.len();
            if !image.holds(relocation.r_offset(LE), RELOCATED_BYTES) || !has_symbol {
                return Err(corrupt("a relocation points outside the object"));
            }
        }
    }
    Ok(())
}
