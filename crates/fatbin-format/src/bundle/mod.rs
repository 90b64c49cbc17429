//! [Clang's offload bundle](https://clang.llvm.org/docs/ClangOffloadBundler.html#bundled-binary-file-layout): a table
//! of IDs and payloads, plain or compressed as a whole.

mod compressed;
mod reader;
mod writer;

use std::borrow::Cow;
use std::ops::Range;

use reader::Reader;
pub use writer::{write, write_plain};

/// The section of an executable that holds its bundles.
pub const SECTION: &str = ".hip_fatbin";
/// The largest bundle, unpacked. A host could not link one twice this size.
pub const MAX_BYTES: usize = 1 << 30;
pub const MAX_ENTRIES: usize = 4096;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const MAX_ID_BYTES: usize = 256;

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
    entries: Vec<Entry>,
    /// The version of the compressed format, if it was compressed.
    pub compression: Option<u16>,
    /// How many bytes of the input it took.
    pub stored_bytes: usize,
}

#[derive(Clone, Debug)]
struct Entry {
    id: String,
    /// In the plain bundle.
    payload: Range<usize>,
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
        let unpacked = compressed::unpack(bytes)?;
        let mut bundle = Self::parse_plain(unpacked.plain.into())?;
        bundle.compression = Some(unpacked.version);
        bundle.stored_bytes = unpacked.stored_bytes;
        Ok(bundle)
    }

    /// Reads the bundles that a linker put one after another, with zeros between, one at a time.
    pub fn parse_all(mut bytes: &'a [u8]) -> impl Iterator<Item = Result<Self, Error>> {
        std::iter::from_fn(move || {
            let start = bytes.iter().position(|&byte| byte != 0)?;
            bytes = &bytes[start..];
            let bundle = Self::parse(bytes);
            bytes = match &bundle {
                Ok(bundle) => &bytes[bundle.stored_bytes..],
                Err(_) => &[],
            };
            Some(bundle)
        })
    }

    fn parse_plain(plain: Cow<'a, [u8]>) -> Result<Self, Error> {
        let after_magic = plain.strip_prefix(MAGIC).ok_or(Error::NotABundle)?;
        let mut table = Reader(after_magic);
        let count = table.u64()?;
        if count > MAX_ENTRIES as u64 {
            return Err(Error::TooManyEntries(count));
        }
        let mut entries = Vec::new();
        for _ in 0..count {
            entries.push(read_entry(&mut table, plain.len())?);
        }
        let table_end = plain.len() - table.0.len();
        let stored_bytes = end_of_payloads(&entries, table_end)?;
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
            .filter(|entry| !entry.id.starts_with("host-"));
        device_entries.map(|entry| (entry.id.as_str(), &self.plain[entry.payload.clone()]))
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

/// Reads one row of the table of a bundle that has `bundle_size` bytes.
fn read_entry(table: &mut Reader, bundle_size: usize) -> Result<Entry, Error> {
    let offset = table.u64()?;
    let size = table.u64()?;
    let id_len = table.u64()?;
    let id = table.bytes(id_len)?;

    let is_id_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_:+.".contains(byte);
    if id.len() > MAX_ID_BYTES || !id.iter().all(is_id_byte) {
        return Err(corrupt("an entry's name is no target ID"));
    }
    let end = offset.saturating_add(size);
    if end > bundle_size as u64 {
        return Err(corrupt("an entry lies outside it"));
    }
    Ok(Entry {
        id: String::from_utf8_lossy(id).into_owned(),
        payload: offset as usize..end as usize,
    })
}

/// Where the last payload ends. Entries that share bytes are refused: they could make a small file unpack to terabytes.
fn end_of_payloads(entries: &[Entry], table_end: usize) -> Result<usize, Error> {
    let mut payloads = Vec::new();
    for entry in entries {
        if !entry.payload.is_empty() {
            payloads.push(&entry.payload);
        }
    }
    payloads.sort_by_key(|payload| payload.start);

    let mut end = table_end;
    for payload in payloads {
        if payload.start < end {
            return Err(corrupt("entries overlap"));
        }
        end = payload.end;
    }
    Ok(end)
}
