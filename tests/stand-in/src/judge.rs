//! Refuses what the real loaders refuse.

use std::collections::HashMap;

use object::elf::{FileHeader64, SHT_DYNSYM, SHT_NOTE, STT_OBJECT};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex};
use serde_json::Value;

const PROCESSORS: &str = include_str!("../../../crates/fatbin-format/tests/data/processors.tsv");
const NO_BINARY_FOR_GPU: i32 = 209;

pub struct Code {
    /// Such as `gfx90a:xnack-`.
    pub target: String,
    /// For each kernel, the offsets of its pointers and the size of all its arguments.
    pub kernels: HashMap<String, (Vec<usize>, usize)>,
    /// What each exported variable holds at first.
    pub variables: HashMap<String, Vec<u8>>,
}

fn row(column: usize, value: &str) -> Option<Vec<&'static str>> {
    PROCESSORS
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .find(|row| row[column] == value)
}

/// `version` is ROCm's major and minor as one number, 604 for 6.4.
pub unsafe fn elf(image: *const u8, device: &str, version: u64) -> Result<Code, i32> {
    // Like HIP, it trusts the header for the length: the section table comes last.
    let header = FileHeader64::<LE>::parse(unsafe { std::slice::from_raw_parts(image, 64) })
        .map_err(|_| 200)?;
    let len = header.e_shoff(LE) as usize + 64 * usize::from(header.e_shnum(LE));
    let bytes = unsafe { std::slice::from_raw_parts(image, len) };

    let flags = header.e_flags(LE);
    let built_for = row(2, &format!("{:#x}", flags & 0xff)).ok_or(NO_BINARY_FOR_GPU)?;
    let processor = device.split(':').next().unwrap();
    // A ROCm newer than the table knows newer members of a family.
    let family = row(0, processor).map_or(
        format!("{}-generic", &processor[..processor.len() - 2]),
        |row| row[3].into(),
    );
    let needed = [
        500,
        500,
        500,
        503,
        if built_for[1] == "generic" { 604 } else { 602 },
    ][usize::from(header.e_ident.abi_version)];
    let mut is_fit = (built_for[0] == processor || built_for[0] == family) && version >= needed;
    let mut target = built_for[0].to_owned();
    for (feature, shift) in [("sramecc", 10), ("xnack", 8)] {
        if let Some(sign) = [None, None, Some('-'), Some('+')][flags as usize >> shift & 3] {
            target += &format!(":{feature}{sign}");
            is_fit &= device.contains(&format!(":{feature}{sign}"));
        }
    }
    let sections = header.sections(LE, bytes).unwrap();
    let symbols = sections.symbols(LE, bytes, SHT_DYNSYM).unwrap();
    if !is_fit || symbols.iter().skip(1).any(|symbol| symbol.is_undefined(LE)) {
        return Err(NO_BINARY_FOR_GPU);
    }

    let mut variables = HashMap::new();
    for symbol in symbols.iter().filter(|one| one.st_type() == STT_OBJECT) {
        let name = symbol.name(LE, symbols.strings()).unwrap();
        let section = sections
            .section(SectionIndex(symbol.st_shndx(LE).into()))
            .unwrap();
        let start = (symbol.st_value(LE) - section.sh_addr(LE)) as usize;
        // A section of zeros has no data in the file.
        let data = section.data(LE, bytes).unwrap().iter().skip(start);
        let contents = data.copied().chain(std::iter::repeat(0));
        let contents = contents.take(symbol.st_size(LE) as usize).collect();
        variables.insert(String::from_utf8_lossy(name).into(), contents);
    }

    let notes = sections
        .iter()
        .find(|section| section.sh_type(LE) == SHT_NOTE)
        .unwrap();
    let note = notes
        .notes(LE, bytes)
        .unwrap()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let metadata: Value = rmp_serde::from_slice(note.desc()).unwrap();
    let describe = |kernel: &Value| {
        let number = |argument: &Value, key| argument[key].as_u64().unwrap() as usize;
        let all = kernel[".args"].as_array().into_iter().flatten();
        let explicit = all.filter(|argument| {
            !argument[".value_kind"]
                .as_str()
                .unwrap()
                .starts_with("hidden")
        });
        let pointers = explicit
            .clone()
            .filter(|argument| argument[".value_kind"] == "global_buffer");
        let size = explicit
            .map(|argument| number(argument, ".offset") + number(argument, ".size"))
            .max()
            .unwrap_or(0);
        (
            kernel[".name"].as_str().unwrap().into(),
            (
                pointers
                    .map(|argument| number(argument, ".offset"))
                    .collect(),
                size,
            ),
        )
    };
    Ok(Code {
        target,
        variables,
        kernels: metadata["amdhsa.kernels"]
            .as_array()
            .unwrap()
            .iter()
            .map(describe)
            .collect(),
    })
}

/// `version` is CUDA's major and minor as one number, 1200 for 12.0.
pub unsafe fn ptx(image: *const u8, device: &str, version: u64) -> Result<Code, i32> {
    let text = unsafe { std::ffi::CStr::from_ptr(image.cast()) }
        .to_str()
        .map_err(|_| 200)?;
    let directive = |name| {
        text.lines()
            .find_map(|line| line.strip_prefix(name))
            .ok_or(200)
    };
    let (target, ptx) = (directive(".target ")?, directive(".version ")?);
    let (major, minor) = ptx.split_once('.').unwrap();
    // From CUDA 11 on, PTX 7.n came with CUDA 11.n, and so on.
    if major >= "7"
        && (major.parse::<u64>().unwrap() + 4) * 100 + minor.parse::<u64>().unwrap() > version
    {
        return Err(222);
    }
    let sm = |name: &str| name[3..].parse::<u32>().unwrap();
    if sm(target) > sm(device) || text.contains(".extern .func") {
        return Err(NO_BINARY_FOR_GPU);
    }
    let describe = |entry: &str| {
        let (name, parameters) = entry.split_once(')').unwrap().0.split_once('(').unwrap();
        let parameters: Vec<_> = parameters.split(".param").skip(1).collect();
        assert!(
            parameters
                .iter()
                .all(|parameter| parameter.starts_with(" .u64"))
        );
        let pointers = (0..parameters.len())
            .filter(|&index| parameters[index].contains(".ptr"))
            .map(|index| 8 * index);
        (name.into(), (pointers.collect(), 8 * parameters.len()))
    };
    Ok(Code {
        target: target.into(),
        variables: text.lines().filter_map(ptx_variable).collect(),
        kernels: text.split(".entry ").skip(1).map(describe).collect(),
    })
}

/// Reads `.visible .global .align 4 .u32 name;` or `.visible .global .align 1 .b8 name[3] = {1, 2};`.
fn ptx_variable(line: &str) -> Option<(String, Vec<u8>)> {
    let declaration = line.strip_prefix(".visible .global ")?;
    let words = declaration.split(|letter| " []={},;".contains(letter));
    let mut words = words.filter(|word| !word.is_empty()).skip(2);
    let ty = words.next()?;
    let name = words.next()?.into();
    let len = match ty {
        ".u32" => 4,
        ".b8" => words.next()?.parse().ok()?,
        _ => return None,
    };
    let mut contents: Vec<u8> = words.map(|byte| byte.parse().unwrap()).collect();
    contents.resize(len, 0);
    Some((name, contents))
}
