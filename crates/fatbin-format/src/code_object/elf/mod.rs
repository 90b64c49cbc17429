//! [AMD code objects](https://llvm.org/docs/AMDGPUUsage.html#elf-code-object), versions 4 to 6.

mod image;
mod metadata;
mod symbols;

use std::collections::BTreeMap;

use image::Image;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::FileHeader;
use symbols::{MAX_NAME_BYTES, Symbols};

use super::{CodeObject, Error, Format, Header, corrupt};
use crate::processor::AMD;
use crate::{Feature, Signature, TargetId};

type Elf = FileHeader64<LE>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
/// What the header calls ABI version 0.
const FIRST_VERSION: u8 = 2;

// The fields of the header's flags, above the processor's number in the low byte.
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
const GENERIC_VERSION_SHIFT: u32 = 24;

pub fn header(bytes: &[u8]) -> Result<Header, Error> {
    let elf = Elf::parse(bytes).map_err(corrupt)?;
    let is_amd = elf.e_machine(LE) == elf::EM_AMDGPU && elf.e_ident.os_abi == ELFOSABI_AMDGPU_HSA;
    if !is_amd || !elf.is_little_endian() || elf.e_type(LE) != elf::ET_DYN {
        return Err(Error::Unrecognised);
    }
    let version = match elf.e_ident.abi_version {
        abi @ 2..=4 => abi + FIRST_VERSION,
        abi => return Err(Error::Version(u16::from(abi) + u16::from(FIRST_VERSION))),
    };
    let flags = elf.e_flags(LE);
    let mach = flags as u8;
    let processor = AMD
        .iter()
        .find(|processor| processor.mach == mach)
        .ok_or(Error::UnknownProcessor(mach))?;
    let target = TargetId::bare(processor.name).ok_or(Error::UnknownProcessor(mach))?;
    let target = target
        .with_feature(Feature::Xnack, setting_in(flags >> XNACK_SHIFT))
        .with_feature(Feature::Sramecc, setting_in(flags >> SRAMECC_SHIFT));
    let has_generic_version = version >= 6 && flags >> GENERIC_VERSION_SHIFT != 0;
    if target.is_generic() && !has_generic_version {
        return Err(corrupt("a generic target without a generic version"));
    }
    Ok(Header {
        target,
        format: Format::CodeObject(version),
    })
}

/// The two lowest bits count through unsupported, any, off and on.
fn setting_in(bits: u32) -> Option<bool> {
    let is_stated = bits & 0b10 != 0;
    let is_on = bits & 0b01 != 0;
    is_stated.then_some(is_on)
}

pub fn parse(bytes: &[u8], header: Header) -> Result<CodeObject, Error> {
    let elf = Elf::parse(bytes).map_err(corrupt)?;
    let image = Image::new(elf, bytes)?;
    let symbols = Symbols::new(elf, bytes, &image)?;
    let kernels = metadata::kernels(elf, bytes, &symbols, &image)?;
    let mut signatures = BTreeMap::new();
    for (name, &(address, size)) in &symbols.defined {
        if let Some(kernel) = Signature::kernel_of(name)
            && let Some(text) = image.at(address, size.min(MAX_NAME_BYTES))
            && let Some(signature) = Signature::parse(text)
        {
            signatures.insert(kernel, signature);
        }
    }
    Ok(CodeObject {
        header,
        kernels,
        signatures,
        undefined_symbols: symbols.undefined,
    })
}
