//! Clang's offload bundle: a table of IDs and payloads, plain or compressed as a whole.

mod compressed;
mod reader;

use std::borrow::Cow;
use std::ops::Range;

use reader::Reader;

use crate::{TargetId, Vendor};

/// The section of an executable that holds its bundles.
pub const SECTION: &str = ".hip_fatbin";
/// The largest bundle, unpacked. A host could not link one twice this size.
pub const MAX_BYTES: usize = 1 << 30;
pub const MAX_ENTRIES: usize = 4096;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const MAX_ID_BYTES: usize = 256;
/// Clang's tools want an entry for the host, though it is empty.
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is not an offload bundle")]
    NotABundle,
    #[error("the bundle is cut short or corrupt ({0})")]
    Corrupt(String),
    #[error("the bundle is compressed in version {0} of the format, and fatbin reads 2 and 3")]
    Version(u16),
    #[error(
        "the bundle is {0} bytes unpacked, and the limit is 1 GiB: ship generic targets in place of their members"
    )]
    TooLarge(u64),
    #[error("the bundle has {0} entries, and the limit is {MAX_ENTRIES}")]
    TooManyEntries(u64),
}

fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::Corrupt(cause.to_string())
}

#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    plain: Cow<'a, [u8]>,
    entries: Vec<(String, Range<usize>)>,
    /// The version of the compressed format, if it was compressed.
    pub compression: Option<u16>,
    /// How many bytes of the input it took.
    pub stored_bytes: usize,
}

pub fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(compressed::MAGIC)
}

impl<'a> Bundle<'a> {
    /// Reads the bundle at the start of `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if !bytes.starts_with(compressed::MAGIC) {
            return Self::parse_plain(bytes.into());
        }
        let (plain, version, stored_bytes) = compressed::unpack(bytes)?;
        Ok(Self {
            compression: Some(version),
            stored_bytes,
            ..Self::parse_plain(plain.into())?
        })
    }

    /// Reads the bundles that a linker put one after another, with zeros between, one at a time.
    pub fn parse_all(mut bytes: &'a [u8]) -> impl Iterator<Item = Result<Self, Error>> {
        std::iter::from_fn(move || {
            bytes = &bytes[bytes.iter().position(|&byte| byte != 0)?..];
            let bundle = Self::parse(bytes);
            bytes = bundle
                .as_ref()
                .map_or(&[], |bundle| &bytes[bundle.stored_bytes..]);
            Some(bundle)
        })
    }

    fn parse_plain(plain: Cow<'a, [u8]>) -> Result<Self, Error> {
        let mut table = Reader(plain.strip_prefix(MAGIC).ok_or(Error::NotABundle)?);
        let count = table.u64()?;
        if count > MAX_ENTRIES as u64 {
            return Err(Error::TooManyEntries(count));
        }
        let mut entries = Vec::new();
        for _ in 0..count {
            let (offset, size, id_len) = (table.u64()?, table.u64()?, table.u64()?);
            let id = table.bytes(id_len)?;
            let is_id_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_:+.".contains(byte);
            if id.len() > MAX_ID_BYTES || !id.iter().all(is_id_byte) {
                return Err(corrupt("an entry's name is no target ID"));
            }
            let end = offset
                .checked_add(size)
                .filter(|&end| end <= plain.len() as u64);
            let end = end.ok_or_else(|| corrupt("an entry lies outside it"))?;
            entries.push((
                String::from_utf8_lossy(id).into_owned(),
                offset as usize..end as usize,
            ));
        }
        // Entries that share bytes could make a small file unpack to terabytes.
        let mut ranges: Vec<_> = entries
            .iter()
            .map(|(_, range)| range)
            .filter(|range| !range.is_empty())
            .collect();
        ranges.sort_by_key(|range| range.start);
        let mut stored_bytes = plain.len() - table.0.len();
        for range in ranges {
            if range.start < stored_bytes {
                return Err(corrupt("entries overlap"));
            }
            stored_bytes = range.end;
        }
        if stored_bytes > MAX_BYTES {
            return Err(Error::TooLarge(stored_bytes as u64));
        }
        Ok(Self {
            plain,
            entries,
            compression: None,
            stored_bytes,
        })
    }

    /// The ID and the payload of each entry but the host's.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let device_entries = self
            .entries
            .iter()
            .filter(|(id, _)| !id.starts_with("host-"));
        device_entries.map(|(id, range)| (id.as_str(), &self.plain[range.clone()]))
    }

    pub fn unpacked_bytes(&self) -> usize {
        if self.compression.is_some() {
            self.plain.len()
        } else {
            self.stored_bytes
        }
    }

    pub fn into_owned(self) -> Bundle<'static> {
        Bundle {
            plain: self.plain.into_owned().into(),
            entries: self.entries,
            compression: self.compression,
            stored_bytes: self.stored_bytes,
        }
    }
}

/// A compressed bundle of `objects`. Exact targets come first, since HIP 6.4's own search takes the first fit.
pub fn write(objects: &[(&TargetId, &[u8])]) -> Result<Vec<u8>, Error> {
    compressed::pack(&write_plain(objects)?)
}

pub fn write_plain(objects: &[(&TargetId, &[u8])]) -> Result<Vec<u8>, Error> {
    let mut objects = objects.to_vec();
    objects.sort_by_key(|&(id, _)| (id.vendor(), id.is_generic(), id.amd_major(), id.sm(), id));
    let named = objects.iter().map(|&(id, payload)| {
        let kind = if id.vendor() == Vendor::Amd {
            "hipv4"
        } else {
            "hip"
        };
        (format!("{kind}-{}--{id}", id.vendor().triple()), payload)
    });
    let entries: Vec<(String, &[u8])> = std::iter::once((HOST_ID.to_owned(), &[][..]))
        .chain(named)
        .collect();
    if entries.len() > MAX_ENTRIES {
        return Err(Error::TooManyEntries(entries.len() as u64));
    }

    let mut bundle = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let mut end = bundle.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, payload) in &entries {
        let offset = end.next_multiple_of(8);
        bundle.extend(
            [offset, payload.len(), id.len()]
                .iter()
                .flat_map(|&field| (field as u64).to_le_bytes()),
        );
        bundle.extend(id.as_bytes());
        end = offset + payload.len();
    }
    if end > MAX_BYTES {
        return Err(Error::TooLarge(end as u64));
    }
    for (_, payload) in entries {
        bundle.resize(bundle.len().next_multiple_of(8), 0);
        bundle.extend(payload);
    }
    Ok(bundle)
}
