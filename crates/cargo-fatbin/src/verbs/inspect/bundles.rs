//! Finds the objects in a file of any kind.

use anyhow::{Result, anyhow, ensure};
use fatbin_format::bundle::{self, Bundle};
use fatbin_format::code_object::{self, Header};

use crate::executable;

/// Of all the bundles of one file together.
const MAX_UNPACKED_BYTES: usize = 4 << 30;

/// The entry's ID, if it is in a bundle, and its payload.
pub type Object<'a> = (Option<&'a str>, &'a [u8]);

/// Unpacks one bundle at a time. A bare object counts as a bundle of one.
///
/// `visit` gets the version of its compressed format, and its objects.
pub fn for_each(
    file: &[u8],
    mut visit: impl FnMut(Option<u16>, &[Object]) -> Result<()>,
) -> Result<()> {
    let sections = match bundle::is_bundle(file) {
        true => vec![file],
        false => executable::bundle_sections(file),
    };
    if sections.is_empty() {
        return match Header::parse(file) {
            Ok(_) => visit(None, &[(None, file)]),
            Err(code_object::Error::Unrecognised) => Err(explain_absence(file)),
            Err(error) => Err(error.into()),
        };
    }
    let mut unpacked = 0;
    for bundle in sections.into_iter().flat_map(Bundle::parse_all) {
        let bundle = bundle?;
        unpacked += bundle.unpacked_bytes();
        ensure!(
            unpacked <= MAX_UNPACKED_BYTES,
            "its bundles unpack to more than the limit of 4 GiB"
        );
        let objects: Vec<_> = bundle
            .entries()
            .map(|(id, bytes)| (Some(id), bytes))
            .collect();
        visit(bundle.compression, &objects)?;
    }
    Ok(())
}

fn explain_absence(file: &[u8]) -> anyhow::Error {
    if !executable::is_host_file(file) {
        return anyhow!("it is no executable, offload bundle, code object or PTX");
    }
    match executable::cuda_bytes(file) {
        0 => anyhow!(
            "it carries no GPU code, or is cut short: no section {} can be read",
            bundle::SECTION
        ),
        bytes => anyhow!(
            "it holds {bytes} bytes of CUDA code in NVIDIA's own container, and nothing for AMD: list that with `cuobjdump --list-elf --list-ptx`"
        ),
    }
}
