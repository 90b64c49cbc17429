//! What the stage is asked for, and what it gives.

use std::collections::BTreeMap;

use fatbin_format::code_object::{CodeObject, Header};
use fatbin_format::{Signature, TargetId};
use serde::{Deserialize, Serialize};

/// Something that can be built, with every default filled in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// What the object's own header must say.
    #[serde(with = "header_as_fields")]
    pub header: Header,
    /// How many threads run in lockstep.
    pub wave_size: u32,
}

impl Target {
    /// The processor and its settings.
    pub fn id(&self) -> &TargetId {
        &self.header.target
    }
}

/// A code object or PTX.
pub struct Object {
    /// As a driver loads it.
    pub bytes: Vec<u8>,
    /// What those bytes hold.
    pub parsed: CodeObject,
}

/// Kernels by name.
pub type Kernels = BTreeMap<String, Signature>;

/// For messages to a worker. `fatbin-format` writes a header for people, and cannot read that back.
mod header_as_fields {
    use fatbin_format::Version;
    use fatbin_format::code_object::{Format, Header};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    #[derive(Serialize, Deserialize)]
    enum Fields {
        CodeObject(String, u8),
        Ptx(String, u32, u32),
    }

    pub fn serialize<S: Serializer>(header: &Header, serializer: S) -> Result<S::Ok, S::Error> {
        let id = header.target.to_string();
        let fields = match header.format {
            Format::CodeObject(version) => Fields::CodeObject(id, version),
            Format::Ptx(Version(major, minor)) => Fields::Ptx(id, major, minor),
        };
        fields.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Header, D::Error> {
        let (id, format) = match Fields::deserialize(deserializer)? {
            Fields::CodeObject(id, version) => (id, Format::CodeObject(version)),
            Fields::Ptx(id, major, minor) => (id, Format::Ptx(Version(major, minor))),
        };
        let target = id.parse().map_err(de::Error::custom)?;
        Ok(Header { target, format })
    }
}
