//! AMD's [code objects](https://llvm.org/docs/AMDGPUUsage.html#elf-code-object).

use std::collections::HashMap;

use object::elf::{FileHeader64, SHT_DYNSYM, SHT_NOTE, STT_OBJECT, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex};
use serde_json::Value;

use super::{Arguments, Code};
use crate::codes::{INVALID_IMAGE, NO_BINARY_FOR_GPU, Outcome};

type Header = FileHeader64<LE>;

const PROCESSORS: &str = include_str!("../../../../crates/fatbin-format/tests/data/processors.tsv");
/// The part of `e_flags` that names the processor.
const MACHINE_MASK: u32 = 0xff;
/// Where the two bits of each feature are in `e_flags`.
const FEATURE_SHIFTS: [(&str, u32); 2] = [("sramecc", 10), ("xnack", 8)];

/// A row of [`PROCESSORS`].
struct Processor {
    name: &'static str,
    is_generic: bool,
    /// Its number in `e_flags`, as in `0x2c`.
    machine: &'static str,
    /// The generic target that runs on it.
    family: &'static str,
}

fn processors() -> impl Iterator<Item = Processor> {
    PROCESSORS.lines().map(|line| {
        let columns: Vec<_> = line.split('\t').collect();
        Processor {
            name: columns[0],
            is_generic: columns[1] == "generic",
            machine: columns[2],
            family: columns[3],
        }
    })
}

/// `version` is ROCm's major and minor as one number, 604 for 6.4.
///
/// # Safety
/// `image` has at least the size of an ELF header. If it begins with one, the whole file follows.
pub unsafe fn load(image: *const u8, device: &str, version: u64) -> Outcome<Code> {
    // SAFETY: the image is no smaller than a header.
    let start = unsafe { std::slice::from_raw_parts(image, size_of::<Header>()) };
    let header = Header::parse(start).map_err(|_| INVALID_IMAGE)?;
    // Like HIP, it trusts the header for the length: the section table comes last.
    let table_bytes = usize::from(header.e_shnum(LE)) * size_of::<SectionHeader64<LE>>();
    let len = header.e_shoff(LE) as usize + table_bytes;
    // SAFETY: the image is a whole file, and so holds its section table.
    let bytes = unsafe { std::slice::from_raw_parts(image, len) };

    let target = fitting_target(header, device, version).ok_or(NO_BINARY_FOR_GPU)?;
    let sections = header.sections(LE, bytes).unwrap();
    let symbols = sections.symbols(LE, bytes, SHT_DYNSYM).unwrap();
    let mut after_null_symbol = symbols.iter().skip(1);
    if after_null_symbol.any(|symbol| symbol.is_undefined(LE)) {
        return Err(NO_BINARY_FOR_GPU);
    }
    Ok(Code {
        target,
        variables: variables(bytes, &sections, &symbols),
        kernels: kernels(&metadata(bytes, &sections)),
    })
}

/// What the object is built for, if this ROCm runs that on `device`.
fn fitting_target(header: &Header, device: &str, version: u64) -> Option<String> {
    let flags = header.e_flags(LE);
    let machine = format!("{:#x}", flags & MACHINE_MASK);
    let built_for = processors().find(|processor| processor.machine == machine)?;
    let processor = device.split(':').next().unwrap();
    let family = family_of(processor);
    let is_for_processor = built_for.name == processor || built_for.name == family;
    let needed = rocm_needed(header.e_ident.abi_version, built_for.is_generic);
    if !is_for_processor || version < needed {
        return None;
    }

    let mut target = built_for.name.to_owned();
    for (feature, shift) in FEATURE_SHIFTS {
        let sign = match flags >> shift & 3 {
            2 => '-',
            3 => '+',
            _ => continue,
        };
        let setting = format!(":{feature}{sign}");
        if !device.contains(&setting) {
            return None;
        }
        target += &setting;
    }
    Some(target)
}

fn family_of(name: &str) -> String {
    if let Some(processor) = processors().find(|processor| processor.name == name) {
        return processor.family.into();
    }
    // A ROCm newer than the table knows newer members of a family.
    let without_minor_and_stepping = &name[..name.len() - 2];
    format!("{without_minor_and_stepping}-generic")
}

/// A code object's version is 2 more than `abi_version`.
fn rocm_needed(abi_version: u8, is_generic: bool) -> u64 {
    match abi_version {
        0..=2 => 500,
        3 => 503,
        4 if is_generic => 604,
        4 => 602,
        _ => panic!("no ROCm knows the ABI version {abi_version}"),
    }
}

fn variables(
    bytes: &[u8],
    sections: &SectionTable<Header>,
    symbols: &SymbolTable<Header>,
) -> HashMap<String, Vec<u8>> {
    let mut variables = HashMap::new();
    for symbol in symbols.iter() {
        if symbol.st_type() != STT_OBJECT {
            continue;
        }
        let name = symbol.name(LE, symbols.strings()).unwrap();
        let index = SectionIndex(symbol.st_shndx(LE).into());
        let section = sections.section(index).unwrap();
        let start = (symbol.st_value(LE) - section.sh_addr(LE)) as usize;
        let len = symbol.st_size(LE) as usize;
        let data = section.data(LE, bytes).unwrap();
        let mut contents: Vec<u8> = data.iter().skip(start).take(len).copied().collect();
        // A section of zeros has no data in the file.
        contents.resize(len, 0);
        variables.insert(String::from_utf8_lossy(name).into(), contents);
    }
    variables
}

/// The [metadata](https://llvm.org/docs/AMDGPUUsage.html#code-object-metadata) is the first note.
fn metadata(bytes: &[u8], sections: &SectionTable<Header>) -> Value {
    let is_of_notes = |section: &&SectionHeader64<LE>| section.sh_type(LE) == SHT_NOTE;
    let section = sections.iter().find(is_of_notes).unwrap();
    let mut notes = section.notes(LE, bytes).unwrap().unwrap();
    let first = notes.next().unwrap().unwrap();
    rmp_serde::from_slice(first.desc()).unwrap()
}

fn kernels(metadata: &Value) -> HashMap<String, Arguments> {
    let mut kernels = HashMap::new();
    for kernel in metadata["amdhsa.kernels"].as_array().unwrap() {
        let name = kernel[".name"].as_str().unwrap();
        kernels.insert(name.into(), explicit_arguments(kernel));
    }
    kernels
}

fn explicit_arguments(kernel: &Value) -> Arguments {
    let mut arguments = Arguments::default();
    for argument in kernel[".args"].as_array().into_iter().flatten() {
        let kind = argument[".value_kind"].as_str().unwrap();
        if kind.starts_with("hidden") {
            continue;
        }
        let offset = argument[".offset"].as_u64().unwrap() as usize;
        let size = argument[".size"].as_u64().unwrap() as usize;
        if kind == "global_buffer" {
            arguments.pointer_offsets.push(offset);
        }
        arguments.bytes = arguments.bytes.max(offset + size);
    }
    arguments
}
