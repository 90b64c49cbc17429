//! What the builder reads from a host's programs and libraries: ELF, Windows' PE, and archives of objects.

use fatbin_format::{Version, bundle};
use object::elf::{FileHeader64, VER_FLG_WEAK};
use object::read::archive::ArchiveFile;
use object::read::elf::FileHeader;
use object::{File, LittleEndian as LE, Object, ObjectSection};

/// A [PE image](https://learn.microsoft.com/en-us/windows/win32/debug/pe-format) keeps this much of a section's name.
const PE_NAME_BYTES: usize = 8;
/// Where nvcc puts its code: of whole programs, and of separate compilation.
const CUDA_SECTIONS: [&str; 2] = [".nv_fatbin", "__nv_relfatbin"];

/// Whether it begins as a program, a library or an object file does. The rest may be damaged.
pub fn is_host_file(file: &[u8]) -> bool {
    let marks: [&[u8]; 3] = [b"\x7fELF", b"MZ", b"!<arch>\n"];
    marks.iter().any(|mark| file.starts_with(mark))
}

/// Where it keeps its bundles.
pub fn bundle_sections(file: &[u8]) -> Vec<&[u8]> {
    sections_named(file, bundle::SECTION)
}

/// The size of the code in NVIDIA's own container.
pub fn cuda_bytes(file: &[u8]) -> usize {
    let sections = CUDA_SECTIONS
        .iter()
        .flat_map(|name| sections_named(file, name));
    sections.map(<[u8]>::len).sum()
}

fn sections_named<'a>(file: &'a [u8], name: &str) -> Vec<&'a [u8]> {
    let mut found = Vec::new();
    for object in objects_in(file) {
        let is_pe = object.format() == object::BinaryFormat::Pe;
        let is_wanted = |its: &str| its == name || (is_pe && its == &name[..PE_NAME_BYTES]);
        for section in object.sections() {
            if section.name().is_ok_and(is_wanted) {
                found.extend(section.data().ok().filter(|data| !data.is_empty()));
            }
        }
    }
    found
}

/// The members of an archive, or else the file itself.
fn objects_in(file: &[u8]) -> Vec<File<'_>> {
    let Ok(archive) = ArchiveFile::parse(file) else {
        return Vec::from_iter(File::parse(file));
    };
    let members = archive.members().map_while(Result::ok);
    members
        .filter_map(|member| File::parse(member.data(file).ok()?).ok())
        .collect()
}

/// The oldest glibc that starts the executable, by the
/// [versions of symbols](https://refspecs.linuxfoundation.org/LSB_5.0.0/LSB-Core-generic/LSB-Core-generic/symversion.html)
/// that it needs.
pub fn glibc_floor(executable: &[u8]) -> Option<Version> {
    let header = FileHeader64::<LE>::parse(executable).ok()?;
    let sections = header.sections(LE, executable).ok()?;
    let (libraries, names) = sections.gnu_verneed(LE, executable).ok()??;
    let names = sections.strings(LE, executable, names).ok()?;
    let mut floor = None;
    for (_, needs) in libraries.map_while(Result::ok) {
        for need in needs.map_while(Result::ok) {
            let is_optional = need.vna_flags.get(LE) & VER_FLG_WEAK != 0;
            if !is_optional && let Ok(name) = need.name(LE, names) {
                floor = floor.max(glibc_version_in(name));
            }
        }
    }
    floor
}

/// 2.17 for `GLIBC_2.17`.
fn glibc_version_in(name: &[u8]) -> Option<Version> {
    let name = str::from_utf8(name).ok()?;
    name.strip_prefix("GLIBC_")?.parse().ok()
}
