//! Writes bundles, which only the builder does.

use super::{Error, MAGIC, MAX_BYTES, MAX_ENTRIES, compressed};
use crate::{TargetId, Vendor};

/// Clang's tools want an entry for the host, though it is empty.
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";
/// A row of the table has a payload's offset and size and the length of its ID, and then that ID.
const ROW_NUMBERS_BYTES: usize = 3 * size_of::<u64>();
const PAYLOAD_ALIGNMENT: usize = 8;

/// A compressed bundle of `objects`. Exact targets come first, since HIP 6.4's own search takes the first fit.
pub fn write(objects: &[(&TargetId, &[u8])]) -> Result<Vec<u8>, Error> {
    compressed::pack(&write_plain(objects)?)
}

pub fn write_plain(objects: &[(&TargetId, &[u8])]) -> Result<Vec<u8>, Error> {
    let mut objects = objects.to_vec();
    objects.sort_by_key(|&(id, _)| (id.vendor(), id.is_generic(), id.amd_major(), id.sm(), id));
    let mut entries: Vec<(String, &[u8])> = vec![(HOST_ID.to_owned(), &[])];
    for (target, payload) in objects {
        entries.push((entry_id(target), payload));
    }
    if entries.len() > MAX_ENTRIES {
        return Err(Error::TooManyEntries(entries.len() as u64));
    }

    let mut bundle = MAGIC.to_vec();
    push_number(&mut bundle, entries.len());
    let row_sizes = entries.iter().map(|(id, _)| ROW_NUMBERS_BYTES + id.len());
    let mut end = bundle.len() + row_sizes.sum::<usize>();
    for (id, payload) in &entries {
        let offset = end.next_multiple_of(PAYLOAD_ALIGNMENT);
        push_number(&mut bundle, offset);
        push_number(&mut bundle, payload.len());
        push_number(&mut bundle, id.len());
        bundle.extend(id.as_bytes());
        end = offset + payload.len();
    }
    if end > MAX_BYTES {
        return Err(Error::TooLarge(end as u64));
    }

    for (_, payload) in entries {
        let offset = bundle.len().next_multiple_of(PAYLOAD_ALIGNMENT);
        bundle.resize(offset, 0);
        bundle.extend(payload);
    }
    Ok(bundle)
}

/// See <https://clang.llvm.org/docs/ClangOffloadBundler.html#bundle-entry-id>.
fn entry_id(target: &TargetId) -> String {
    let vendor = target.vendor();
    let kind = if vendor == Vendor::Amd {
        "hipv4"
    } else {
        "hip"
    };
    format!("{kind}-{}--{target}", vendor.triple())
}

fn push_number(bundle: &mut Vec<u8>, number: usize) {
    bundle.extend((number as u64).to_le_bytes());
}
