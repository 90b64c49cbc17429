//! What a crate's bundle holds, in a form that is quick to read.

use serde::{Deserialize, Serialize};

use crate::Version;
use crate::code_object::{Format, Header};

/// A program links it beside the bundle, and so can choose a GPU and find a kernel's bundle with none unpacked.
///
/// It is never stored: the builder that writes it and the run time that reads it are of one release. Its bytes are
/// [MessagePack](https://msgpack.org), with structs as arrays.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    /// The crates that were compiled into it, as `module_path!` names them.
    pub crates: Vec<String>,
    pub headers: Vec<StoredHeader>,
}

impl Contents {
    pub fn to_bytes(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("strings and numbers can be written")
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        rmp_serde::from_slice(bytes).ok()
    }
}

/// A [`Header`] for another process. A header itself is written for people, and cannot be read back.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StoredHeader {
    CodeObject(String, u8),
    Ptx(String, u32, u32),
    Spirv(String, u32, u32),
}

impl StoredHeader {
    pub fn new(header: &Header) -> Self {
        let target = header.target.to_string();
        match header.format {
            Format::CodeObject(version) => Self::CodeObject(target, version),
            Format::Ptx(Version(major, minor)) => Self::Ptx(target, major, minor),
            Format::Spirv(Version(major, minor)) => Self::Spirv(target, major, minor),
        }
    }

    pub fn header(&self) -> Result<Header, crate::ParseTargetError> {
        let (target, format) = match self {
            Self::CodeObject(target, version) => (target, Format::CodeObject(*version)),
            Self::Ptx(target, major, minor) => (target, Format::Ptx(Version(*major, *minor))),
            Self::Spirv(target, major, minor) => (target, Format::Spirv(Version(*major, *minor))),
        };
        let target = target.parse()?;
        Ok(Header { target, format })
    }
}
