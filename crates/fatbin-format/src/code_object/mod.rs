//! What a driver loads: an AMD ELF code object, NVIDIA's PTX text, or SPIR-V modules for Intel.

mod elf;
pub mod names;
mod ptx;
pub mod spirv;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::processor::cuda_for;
use crate::{Signature, TargetId, Version, Word};
use spirv::Archive;

/// A kernel of fatbin's own, which objects of earlier releases hold.
const DESCRIBE_PANIC: &str = "fatbin_describe_panic";

/// What ranking needs. It is cheap to read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Header {
    pub target: TargetId,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    CodeObject(u8),
    Ptx(Version),
    Spirv(Version),
}

#[derive(Clone, Debug)]
pub struct CodeObject {
    pub header: Header,
    pub kernels: Vec<Kernel>,
    /// By kernel name. Empty in what other compilers made.
    pub signatures: BTreeMap<String, Signature>,
    pub undefined_symbols: Vec<String>,
}

/// A code object with all that it takes to load it.
pub struct Image<'a> {
    pub bytes: &'a [u8],
    pub object: CodeObject,
    /// Only of SPIR-V, whose driver is given one module at a time.
    pub archive: Option<Archive>,
}

/// Registers and scratch are unknown in PTX and SPIR-V: the driver allots them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Kernel {
    pub name: String,
    /// Those that the caller passes; hidden ones are left out.
    pub arguments: Vec<Argument>,
    pub wave_size: u32,
    pub max_block_threads: u32,
    pub vector_registers: Option<u32>,
    pub scalar_registers: Option<u32>,
    pub scratch_bytes: Option<u32>,
    /// Vector registers for which there was no room.
    pub spilled_registers: Option<u32>,
    pub shared_bytes: Option<u32>,
    pub uses_dynamic_stack: bool,
    pub uses_host_call: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Argument {
    pub offset: u32,
    pub size: u32,
    pub is_pointer: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is no AMD code object, PTX or archive of fatbin's SPIR-V")]
    Unrecognised,
    #[error("its code object version is {0}, and fatbin reads 4 to 6")]
    Version(u16),
    #[error("it is for AMD processor number {0:#x}, which this release of fatbin does not know")]
    UnknownProcessor(u8),
    #[error("it is cut short or corrupt ({0})")]
    Corrupt(String),
}

fn corrupt(cause: impl fmt::Display) -> Error {
    Error::Corrupt(cause.to_string())
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.starts_with(b"\x7fELF") {
            elf::header(bytes)
        } else if bytes.starts_with(spirv::MAGIC) {
            spirv::header(bytes)
        } else {
            ptx::header(bytes)
        }
    }

    /// The first ROCm, CUDA or OpenCL that loads it.
    pub fn runtime_needed(&self) -> Version {
        match self.format {
            Format::Ptx(ptx) => cuda_for(ptx),
            Format::Spirv(_) => Version(2, 1),
            Format::CodeObject(_) if self.target.is_generic() => Version(6, 4),
            Format::CodeObject(6..) => Version(6, 2),
            Format::CodeObject(5) => Version(5, 3),
            Format::CodeObject(_) => Version(5, 0),
        }
    }

    /// The symbol under which a driver finds the kernel of this name.
    pub fn kernel_symbol(&self, name: &str) -> String {
        let symbol = names::mangle(name);
        match self.format {
            Format::CodeObject(_) | Format::Spirv(_) => symbol,
            Format::Ptx(_) => ptx::names::symbol_of(&symbol),
        }
    }

    /// A name that is safe in any folder, such as `gfx90a_xnack-.hsaco`.
    pub fn file_name(&self) -> String {
        let extension = match self.format {
            Format::CodeObject(_) => "hsaco",
            Format::Ptx(_) => "ptx",
            Format::Spirv(_) => "a",
        };
        format!("{}.{extension}", self.target.to_string().replace(':', "_"))
    }
}

impl<'a> Image<'a> {
    /// As [`CodeObject::parse`].
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let header = Header::parse(bytes)?;
        let mut archive = None;
        let mut object = match header.format {
            Format::CodeObject(_) => elf::parse(bytes, header)?,
            Format::Ptx(_) => ptx::parse(bytes, header)?,
            Format::Spirv(_) => {
                let parsed = Archive::parse(bytes)?;
                let object = spirv::describe(&parsed, header);
                archive = Some(parsed);
                object
            }
        };
        for kernel in &mut object.kernels {
            kernel.name = names::demangle(&kernel.name);
        }
        Ok(Self {
            bytes,
            object,
            archive,
        })
    }
}

impl CodeObject {
    /// Reads all of it, and checks every offset that a driver would follow.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Image::parse(bytes)?.object)
    }

    /// Its kernels, less fatbin's own.
    pub fn user_kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.kernels
            .iter()
            .filter(|kernel| kernel.name != DESCRIBE_PANIC)
    }

    pub fn wave_size(&self) -> Option<u32> {
        self.kernels.first().map(|kernel| kernel.wave_size)
    }
}

impl Argument {
    /// The 8-byte words of a launch with `signature`.
    fn all_of(signature: &Signature) -> impl Iterator<Item = Self> {
        let argument = |(word, position): (Word, u32)| Self {
            offset: 8 * position,
            size: 8,
            is_pointer: word != Word::Value,
        };
        signature.words().zip(0..).map(argument)
    }
}

impl Kernel {
    /// Whether it takes the words, and the blocks, that a launch with `signature` has.
    pub fn takes(&self, signature: &Signature) -> bool {
        let arguments = self.arguments.iter().copied();
        arguments.eq(Argument::all_of(signature))
            && self.max_block_threads >= signature.max_block_threads()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::CodeObject(version) => format!("code object v{version}"),
            Self::Ptx(version) => format!("PTX {version}"),
            Self::Spirv(version) => format!("SPIR-V {version}"),
        })
    }
}

/// As the fields `code_object_version` and `ptx_version`, which may be null, and for SPIR-V `spirv_version`.
impl Serialize for Format {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Default, Serialize)]
        struct Fields {
            code_object_version: Option<u8>,
            ptx_version: Option<Version>,
            #[serde(skip_serializing_if = "Option::is_none")]
            spirv_version: Option<Version>,
        }
        let mut fields = Fields::default();
        match *self {
            Self::CodeObject(version) => fields.code_object_version = Some(version),
            Self::Ptx(version) => fields.ptx_version = Some(version),
            Self::Spirv(version) => fields.spirv_version = Some(version),
        }
        fields.serialize(serializer)
    }
}
