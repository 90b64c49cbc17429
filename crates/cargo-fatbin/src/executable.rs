//! What the builder reads from a host's ELF file.

use fatbin_format::{Version, bundle};
use object::LittleEndian as LE;
use object::elf::{FileHeader64, VER_FLG_WEAK};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

fn sections(executable: &[u8]) -> Option<SectionTable<'_, FileHeader64<LE>>> {
    FileHeader64::<LE>::parse(executable)
        .ok()?
        .sections(LE, executable)
        .ok()
}

/// Where executables, libraries and object files keep their bundles.
pub fn bundle_section(executable: &[u8]) -> Option<&[u8]> {
    sections(executable)?
        .section_by_name(LE, bundle::SECTION.as_bytes())?
        .1
        .data(LE, executable)
        .ok()
}

/// The oldest glibc that starts the executable.
pub fn glibc_floor(executable: &[u8]) -> Option<Version> {
    let sections = sections(executable)?;
    let (libraries, names) = sections.gnu_verneed(LE, executable).ok()??;
    let names = sections.strings(LE, executable, names).ok()?;
    let needs = libraries
        .map_while(Result::ok)
        .flat_map(|(_, needs)| needs.map_while(Result::ok));
    let required = needs.filter(|need| need.vna_flags.get(LE) & VER_FLG_WEAK == 0);
    required
        .filter_map(|need| {
            str::from_utf8(need.name(LE, names).ok()?)
                .ok()?
                .strip_prefix("GLIBC_")?
                .parse()
                .ok()
        })
        .max()
}
