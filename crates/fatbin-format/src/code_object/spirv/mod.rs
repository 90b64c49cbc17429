//! The code for Intel: an [`ar` archive](https://en.wikipedia.org/wiki/Ar_(Unix)) of SPIR-V modules.
//!
//! Each kernel has a module of its own. A driver compiles a module whole, and fails it whole if the GPU lacks a type
//! that it uses. So one kernel's `f64` costs no other its place, and only what is launched gets compiled.
//!
//! The first member is [`Common`]. The modules follow as `0.spv`, `1.spv` and so on.

mod module;

use object::read::archive::ArchiveFile;
use serde::{Deserialize, Serialize};

use super::{Argument, CodeObject, Error, Format, Header, Kernel, corrupt};
use crate::text::Printed;
use crate::{TargetId, Version};
pub use module::{Module, Need, Parameter, SIGNATURE_LABEL};

pub(super) const MAGIC: &[u8] = &object::archive::MAGIC;
const COMMON_MEMBER: &str = "fatbin.msgpack";

/// The first with votes and shuffles among a wave's lanes.
pub const VERSION: Version = Version(1, 3);

/// The shared memory that a module may take for its own use, beside the kernel's.
pub const RESERVED_SHARED_BYTES: usize = 1024;

/// What the modules of an archive have in common. It is [MessagePack](https://msgpack.org), with structs as arrays.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Common {
    pub wave_size: u32,
    pub statics: Statics,
    /// What [`PanicSites::parse`](crate::PanicSites::parse) reads.
    pub panic_sites: Vec<u8>,
}

/// The statics and the constant tables of all kernels, as one piece of the device's memory.
///
/// Variables of a module would be that kernel's alone. So the host makes this memory, and passes its address.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Statics {
    pub bytes: usize,
    /// What it begins with. The rest is zeros.
    pub contents: Vec<u8>,
    /// The offsets in `contents` of the 8-byte numbers to which the memory's address must be added.
    pub pointers: Vec<usize>,
    /// The offset of the buffer that [`Printed`] describes, if a kernel prints.
    pub print_buffer: Option<usize>,
}

impl Statics {
    /// `contents` as they must be at `address`.
    pub fn contents_at(&self, address: usize) -> Vec<u8> {
        let mut contents = self.contents.clone();
        for &offset in &self.pointers {
            if let Some(pointer) = contents[offset..].first_chunk_mut() {
                let moved = u64::from_le_bytes(*pointer).wrapping_add(address as u64);
                *pointer = moved.to_le_bytes();
            }
        }
        contents
    }

    fn is_within_bounds(&self) -> bool {
        let fits =
            |offset: usize, len, room| offset.checked_add(len).is_some_and(|end| end <= room);
        let print_bytes = Printed::HEADER_BYTES + Printed::CAPACITY_BYTES;
        let mut pointers = self.pointers.iter();
        let pointers_fit = pointers.all(|&offset| fits(offset, 8, self.contents.len()));
        let print_buffer_fits = self
            .print_buffer
            .is_none_or(|offset| fits(offset, print_bytes, self.bytes));
        self.contents.len() <= self.bytes && pointers_fit && print_buffer_fits
    }
}

pub struct Archive {
    pub common: Common,
    pub modules: Vec<Module>,
}

impl Archive {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let mut members = members(bytes)?;
        let first = members.next().ok_or(Error::Unrecognised)??;
        let common: Common = rmp_serde::from_slice(first).map_err(corrupt)?;
        if !common.statics.is_within_bounds() {
            return Err(corrupt("a static lies outside their memory"));
        }
        let modules = members.map(|member| Module::parse(member?));
        let modules = modules.collect::<Result<_, _>>()?;
        Ok(Self { common, modules })
    }

    pub fn write(common: &Common, modules: &[Vec<u8>]) -> Vec<u8> {
        let mut archive = ar::Builder::new(Vec::new());
        let mut append = |name: String, bytes: &[u8]| {
            let mut header = ar::Header::new(name.into_bytes(), bytes.len() as u64);
            header.set_mode(0o644);
            archive
                .append(&header, bytes)
                .expect("a `Vec` takes any bytes");
        };
        let packed = rmp_serde::to_vec(common).expect("numbers can be written");
        append(COMMON_MEMBER.into(), &packed);
        for (number, module) in modules.iter().enumerate() {
            append(format!("{number}.spv"), module);
        }
        archive.into_inner().expect("a `Vec` takes any bytes")
    }
}

/// The contents of each member. An archive that does not begin with ours is unrecognised.
fn members(bytes: &[u8]) -> Result<impl Iterator<Item = Result<&[u8], Error>>, Error> {
    let first_header = bytes.get(MAGIC.len()..).unwrap_or_default();
    if !first_header.starts_with(COMMON_MEMBER.as_bytes()) {
        return Err(Error::Unrecognised);
    }
    let archive = ArchiveFile::parse(bytes).map_err(corrupt)?;
    let members = archive.members();
    Ok(members.map(move |member| member.and_then(|one| one.data(bytes)).map_err(corrupt)))
}

pub(super) fn header(bytes: &[u8]) -> Result<Header, Error> {
    let _ = members(bytes)?;
    Ok(Header {
        target: TargetId::spirv(),
        format: Format::Spirv(VERSION),
    })
}

pub(super) fn describe(archive: &Archive, header: Header) -> CodeObject {
    let Archive { common, modules } = archive;
    let mut object = CodeObject {
        header,
        kernels: Vec::new(),
        signatures: Default::default(),
        undefined_symbols: Vec::new(),
    };
    for module in modules {
        // A module leaves out the words that it does not use. Its reader has checked the others.
        object.kernels.push(Kernel {
            name: module.symbol.clone(),
            arguments: Argument::all_of(&module.signature).collect(),
            wave_size: common.wave_size,
            max_block_threads: module.signature.max_block_threads(),
            shared_bytes: u32::try_from(module.declared_shared_bytes()).ok(),
            ..Kernel::default()
        });
        let name = super::names::demangle(&module.symbol);
        object.signatures.insert(name, module.signature.clone());
    }
    object
}
