//! The `CCOB` wrapper: sizes, a hash, and one compressed stream that holds a plain bundle.

use md5::{Digest, Md5};
use zstd::zstd_safe::CParameter;

use super::{Error, MAX_BYTES, Reader, corrupt};

pub const MAGIC: &[u8] = b"CCOB";

const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// Writes version 2, which more releases of ROCm and LLVM read than version 3.
pub fn pack(plain: &[u8]) -> Result<Vec<u8>, Error> {
    const HEADER_BYTES: usize = 24;
    let compress = || {
        let mut compressor = zstd::bulk::Compressor::new(12)?;
        compressor.include_checksum(true)?;
        // The objects of related processors are nearly equal, however far apart they lie.
        compressor.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
        compressor.compress(plain)
    };
    let stream = compress().map_err(corrupt)?;
    let sizes = [HEADER_BYTES + stream.len(), plain.len()].map(|size| (size as u32).to_le_bytes());
    Ok([
        MAGIC,
        &[2, 0, ZSTD as u8, 0],
        sizes.as_flattened(),
        &Md5::digest(plain)[..8],
        &stream,
    ]
    .concat())
}

/// The plain bundle, the format's version, and how many bytes of `bytes` it took.
pub fn unpack(bytes: &[u8]) -> Result<(Vec<u8>, u16, usize), Error> {
    let mut header = Reader(&bytes[MAGIC.len()..]);
    let (version, method) = (header.number(2)? as u16, header.number(2)?);
    let size_bytes = match version {
        2 => 4,
        3 => 8,
        _ => return Err(Error::Version(version)),
    };
    let (total, plain_size, hash) = (
        header.number(size_bytes)?,
        header.number(size_bytes)?,
        header.bytes(8)?,
    );
    if plain_size > MAX_BYTES as u64 {
        return Err(Error::TooLarge(plain_size));
    }
    let header_size = (bytes.len() - header.0.len()) as u64;
    let stream = header.bytes(
        total
            .checked_sub(header_size)
            .ok_or_else(|| corrupt("its size is impossible"))?,
    )?;

    let mut plain = Vec::new();
    plain
        .try_reserve_exact(plain_size as usize)
        .map_err(|_| corrupt(format_args!("no memory for its {plain_size} bytes")))?;
    match method {
        ZSTD => {
            zstd::bulk::Decompressor::new()
                .and_then(|mut zstd| zstd.decompress_to_buffer(stream, &mut plain))
                .map_err(corrupt)?;
        }
        ZLIB => {
            plain.resize(plain_size as usize, 0);
            let inflated = miniz_oxide::inflate::decompress_slice_iter_to_slice(
                &mut plain,
                [stream].into_iter(),
                true,
                false,
            );
            plain.truncate(inflated.map_err(|_| corrupt("its zlib stream is damaged"))?);
        }
        _ => return Err(corrupt("an unknown compression method")),
    }
    // zstd's own checksum is ten times as quick as MD5, and every start of a program pays for this.
    let zstd_has_checked =
        method == ZSTD && stream.get(4).is_some_and(|descriptor| descriptor & 4 != 0);
    if plain.len() as u64 != plain_size || !(zstd_has_checked || Md5::digest(&plain)[..8] == *hash)
    {
        return Err(corrupt("its contents do not match its header"));
    }
    Ok((plain, version, total as usize))
}
