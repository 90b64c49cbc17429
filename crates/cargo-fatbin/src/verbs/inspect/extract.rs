//! Writes each object of a file to a folder.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use fatbin_format::code_object::spirv::Archive;
use fatbin_format::code_object::{Header, names};

use super::bundles;
use crate::files;
use crate::output::{join, note};

/// Names come from the objects' headers and from numbers, so that no text in the file can lead out of `folder`.
pub fn extract(file: &[u8], bundle_count: usize, folder: &Path) -> Result<()> {
    let mut number = 0;
    bundles::for_each(file, |_, objects| {
        number += 1;
        let prefix = if bundle_count > 1 {
            format!("{number}-")
        } else {
            String::new()
        };
        let mut taken = HashSet::new();
        for (position, (_, bytes)) in objects.iter().enumerate() {
            let own_name = Header::parse(bytes).map(|header| header.file_name());
            let name = match own_name {
                Ok(name) if !taken.contains(&name) => name,
                _ => format!("entry{position}.bin"),
            };
            let path = folder.join(format!("{prefix}{name}"));
            taken.insert(name);

            files::replace(&path, bytes)?;
            note(format_args!("wrote {}", path.display()));
            if let Ok(archive) = Archive::parse(bytes) {
                extract_modules(&archive, &path.with_extension(""))?;
            }
        }
        Ok(())
    })
}

/// Each file has a number, and as much of its kernel's name as is safe in any folder.
fn extract_modules(archive: &Archive, folder: &Path) -> Result<()> {
    const MAX_LETTERS: usize = 100;
    for (number, module) in archive.modules.iter().enumerate() {
        let name = names::demangle(&module.symbol);
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
        let safe = join(words.filter(|word| !word.is_empty()), "_");
        let path = folder.join(format!("{number}-{safe:.MAX_LETTERS$}.spv"));
        files::replace(&path, &module.bytes)?;
    }
    note(format_args!(
        "wrote a .spv file for each of its kernels to {}",
        folder.display()
    ));
    Ok(())
}
