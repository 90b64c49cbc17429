//! AMD code objects, versions 4 to 6.

use std::collections::BTreeMap;

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, ReadRef};
use serde::Deserialize;

use super::{Argument, CodeObject, Error, Format, Header, Kernel, corrupt};
use crate::processor::AMD;
use crate::{Feature, Signature, TargetId};

type Elf = FileHeader64<LE>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const DESCRIPTOR_BYTES: usize = 64;
/// A loader reserves this much at most, so a lying segment cannot make it take all memory.
const MAX_IMAGE_BYTES: u64 = 4 << 30;
/// No real symbol is longer. Without a limit, many symbols that share one long name would take for ever.
const MAX_NAME_BYTES: u64 = 4096;

pub fn header(bytes: &[u8]) -> Result<Header, Error> {
    let elf = Elf::parse(bytes).map_err(corrupt)?;
    let is_amd = elf.e_machine(LE) == elf::EM_AMDGPU && elf.e_ident.os_abi == ELFOSABI_AMDGPU_HSA;
    if !is_amd || !elf.is_little_endian() || elf.e_type(LE) != elf::ET_DYN {
        return Err(Error::Unrecognised);
    }
    let version = match elf.e_ident.abi_version {
        abi @ 2..=4 => abi + 2,
        abi => return Err(Error::Version(u16::from(abi) + 2)),
    };
    let flags = elf.e_flags(LE);
    let mach = flags as u8;
    let processor = AMD.iter().find(|processor| processor.mach == mach).ok_or(Error::UnknownProcessor(mach))?;
    // Two bits each: unsupported, any, off, on.
    let setting = |shift: u32| (flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
    let target = TargetId::bare(processor.name).ok_or(Error::UnknownProcessor(mach))?;
    let target = target.with_feature(Feature::Xnack, setting(8)).with_feature(Feature::Sramecc, setting(10));
    if target.is_generic() && (version < 6 || flags >> 24 == 0) {
        return Err(corrupt("a generic target without a generic version"));
    }
    Ok(Header { target, format: Format::CodeObject(version) })
}

pub fn parse(bytes: &[u8], header: Header) -> Result<CodeObject, Error> {
    let elf = Elf::parse(bytes).map_err(corrupt)?;
    let image = Image::new(elf, bytes)?;
    let symbols = Symbols::new(elf, bytes, &image)?;
    let metadata: Metadata = rmp_serde::from_slice(metadata_note(elf, bytes)?).map_err(corrupt)?;
    let kernels =
        metadata.kernels.into_iter().map(|kernel| kernel.check(&symbols, &image)).collect::<Result<_, _>>()?;
    let signatures = (symbols.defined.iter())
        .filter_map(|(name, &(address, size))| {
            let text = image.at(address, size.min(MAX_NAME_BYTES))?;
            Some((name.strip_prefix(Signature::PREFIX)?.to_owned(), Signature::parse(text)?))
        })
        .collect();
    Ok(CodeObject { header, kernels, signatures, undefined_symbols: symbols.undefined })
}

/// The loadable segments, as a driver lays them out.
struct Image<'a> {
    /// Address, size in memory and contents.
    segments: Vec<(u64, u64, &'a [u8])>,
}

impl<'a> Image<'a> {
    fn new(elf: &Elf, bytes: &'a [u8]) -> Result<Self, Error> {
        const MAX_SEGMENTS: usize = 64;
        let headers = elf.program_headers(LE, bytes).map_err(corrupt)?;
        if headers.len() > MAX_SEGMENTS {
            return Err(corrupt("too many segments"));
        }
        let mut segments = Vec::new();
        for segment in headers {
            let contents = segment.data(LE, bytes).map_err(|()| corrupt("a segment lies outside the file"))?;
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

    fn at(&self, address: u64, size: u64) -> Option<&'a [u8]> {
        self.segments
            .iter()
            .find_map(|&(start, _, contents)| contents.read_bytes_at(address.checked_sub(start)?, size).ok())
    }

    fn holds(&self, address: u64, size: u64) -> bool {
        self.segments.iter().any(|&(start, len, _)| start <= address && address.saturating_add(size) <= start + len)
    }
}

struct Symbols<'a> {
    /// Address and size.
    defined: BTreeMap<&'a str, (u64, u64)>,
    undefined: Vec<String>,
}

impl<'a> Symbols<'a> {
    /// Also checks the section table, which drivers walk to find the symbols and the relocations.
    fn new(elf: &Elf, bytes: &'a [u8], image: &Image) -> Result<Self, Error> {
        const MAX_SECTIONS: usize = 1024;
        let sections = elf.sections(LE, bytes).map_err(corrupt)?;
        if sections.len() > MAX_SECTIONS {
            return Err(corrupt("too many sections"));
        }
        let table = sections.symbols(LE, bytes, elf::SHT_DYNSYM).map_err(corrupt)?;
        for section in sections.iter() {
            section.data(LE, bytes).map_err(corrupt)?;
            sections.section_name(LE, section).map_err(corrupt)?;
            sections.section(section.link(LE)).map(drop).or_else(|error| match section.sh_link(LE) {
                0 => Ok(()),
                _ => Err(corrupt(error)),
            })?;
            let relocations = section.rela(LE, bytes).map_err(corrupt)?.filter(|(_, link)| *link == table.section());
            let is_inside = |rela: &elf::Rela64<LE>| {
                image.holds(rela.r_offset(LE), 4) && (rela.r_sym(LE, false) as usize) < table.len()
            };
            if !relocations.is_none_or(|(relocations, _)| relocations.iter().all(is_inside)) {
                return Err(corrupt("a relocation points outside the object"));
            }
        }
        let strings =
            sections.section(table.string_section()).and_then(|section| section.data(LE, bytes)).map_err(corrupt)?;
        let mut symbols = Self { defined: BTreeMap::new(), undefined: Vec::new() };
        for symbol in table.iter().skip(1) {
            let start = u64::from(symbol.st_name(LE));
            let name = strings.read_bytes_at_until(start..(start + MAX_NAME_BYTES).min(strings.len() as u64), 0);
            let name =
                name.ok().and_then(|name| str::from_utf8(name).ok()).ok_or_else(|| corrupt("a symbol has no name"))?;
            let (address, size) = (symbol.st_value(LE), symbol.st_size(LE));
            if symbol.is_undefined(LE) {
                symbols.undefined.extend((symbols.undefined.len() < 100).then(|| name.to_owned()));
            } else if symbol.st_shndx(LE) == elf::SHN_ABS || image.holds(address, size) {
                symbols.defined.insert(name, (address, size));
            } else {
                return Err(corrupt("a symbol lies outside the object"));
            }
        }
        Ok(symbols)
    }
}

fn metadata_note<'a>(elf: &Elf, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
    for segment in elf.program_headers(LE, bytes).map_err(corrupt)? {
        for note in segment.notes(LE, bytes).map_err(corrupt)?.into_iter().flatten() {
            let note = note.map_err(corrupt)?;
            if note.name() == b"AMDGPU" && note.n_type(LE) == NT_AMDGPU_METADATA {
                return Ok(note.desc());
            }
        }
    }
    Err(corrupt("no kernel metadata"))
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentMetadata>,
    #[serde(rename = ".kernarg_segment_size")]
    argument_bytes: u32,
    #[serde(rename = ".wavefront_size")]
    wave_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_block_threads: u32,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u32,
    #[serde(rename = ".uses_dynamic_stack", default)]
    uses_dynamic_stack: bool,
}

#[derive(Deserialize)]
struct ArgumentMetadata {
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".size")]
    size: u32,
    #[serde(rename = ".value_kind")]
    kind: String,
}

impl KernelMetadata {
    fn check(self, symbols: &Symbols, image: &Image) -> Result<Kernel, Error> {
        let broken = |what: &str| corrupt(format_args!("kernel {:?} {what}", self.name));
        let descriptor = symbols
            .defined
            .get(self.descriptor.as_str())
            .and_then(|&(address, _)| Some((address, image.at(address, DESCRIPTOR_BYTES as u64)?)));
        let (address, descriptor) = descriptor.ok_or_else(|| broken("has no descriptor (its .kd symbol)"))?;
        let code_offset = descriptor[16..].first_chunk().map_or(0, |offset| i64::from_le_bytes(*offset));
        if image.at(address.wrapping_add_signed(code_offset), 4).is_none() {
            return Err(broken("has no code"));
        }
        if self.arguments.iter().any(|argument| argument.offset.saturating_add(argument.size) > self.argument_bytes) {
            return Err(broken("has an argument outside its argument block"));
        }
        let explicit = self.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
        Ok(Kernel {
            arguments: explicit
                .map(|argument| Argument {
                    offset: argument.offset,
                    size: argument.size,
                    is_pointer: argument.kind == "global_buffer",
                })
                .collect(),
            uses_host_call: self.arguments.iter().any(|argument| argument.kind == "hidden_hostcall_buffer"),
            name: self.name,
            wave_size: self.wave_size,
            max_block_threads: self.max_block_threads,
            vector_registers: Some(self.vector_registers),
            scalar_registers: Some(self.scalar_registers),
            scratch_bytes: Some(self.scratch_bytes),
            shared_bytes: Some(self.shared_bytes),
            uses_dynamic_stack: self.uses_dynamic_stack,
        })
    }
}
