//! The [`CCOB` wrapper](https://clang.llvm.org/docs/ClangOffloadBundler.html#compression-and-decompression): sizes, a
//! hash, and one compressed stream that holds a plain bundle.

use md5::{Digest, Md5};
use zstd::zstd_safe::CParameter;

use super::{Error, MAX_BYTES, Reader, corrupt};

pub const MAGIC: &[u8] = b"CCOB";

const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// The hash is this much of an MD5.
const HASH_BYTES: usize = 8;

pub struct Unpacked {
    pub plain: Vec<u8>,
    /// Of the format.
    pub version: u16,
    /// How many bytes of the input it took.
    pub stored_bytes: usize,
}

/// Writes version 2, which more releases of ROCm and LLVM read than version 3.
pub fn pack(plain: &[u8]) -> Result<Vec<u8>, Error> {
    const VERSION: u16 = 2;
    const HEADER_BYTES: usize = 24;
    let stream = compress(plain).map_err(corrupt)?;
    let total_size = HEADER_BYTES + stream.len();

    let mut packed = Vec::with_capacity(total_size);
    packed.extend(MAGIC);
    packed.extend(VERSION.to_le_bytes());
    packed.extend((ZSTD as u16).to_le_bytes());
    packed.extend((total_size as u32).to_le_bytes());
    packed.extend((plain.len() as u32).to_le_bytes());
    packed.extend(&Md5::digest(plain)[..HASH_BYTES]);
    packed.extend(stream);
    Ok(packed)
}

fn compress(plain: &[u8]) -> std::io::Result<Vec<u8>> {
    const LEVEL: i32 = 12;
    let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
    compressor.include_checksum(true)?;
    // The objects of related processors are nearly equal, however far apart they lie.
    compressor.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
    compressor.compress(plain)
}

/// `bytes` begin with [`MAGIC`].
pub fn unpack(bytes: &[u8]) -> Result<Unpacked, Error> {
    let mut reader = Reader(&bytes[MAGIC.len()..]);
    let version = reader.number(2)? as u16;
    let method = reader.number(2)?;
    let size_bytes = match version {
        2 => 4,
        3 => 8,
        _ => return Err(Error::Version(version)),
    };
    let total_size = reader.number(size_bytes)?;
    let plain_size = reader.number(size_bytes)?;
    let hash = reader.bytes(HASH_BYTES as u64)?;
    if plain_size > MAX_BYTES as u64 {
        return Err(Error::TooLarge(plain_size));
    }
    let header_size = (bytes.len() - reader.0.len()) as u64;
    let Some(stream_size) = total_size.checked_sub(header_size) else {
        return Err(corrupt("its size is impossible"));
    };
    let stream = reader.bytes(stream_size)?;

    let plain = decompress(method, stream, plain_size as usize)?;
    // zstd's own checksum is ten times as quick as MD5, and every start of a program pays for this.
    let zstd_has_checked = method == ZSTD && has_checksum(stream);
    let has_its_hash = zstd_has_checked || Md5::digest(&plain)[..HASH_BYTES] == *hash;
    if plain.len() as u64 != plain_size || !has_its_hash {
        return Err(corrupt("its contents do not match its header"));
    }
    Ok(Unpacked {
        plain,
        version,
        stored_bytes: total_size as usize,
    })
}

fn decompress(method: u64, stream: &[u8], plain_size: usize) -> Result<Vec<u8>, Error> {
    let mut plain = Vec::new();
    plain
        .try_reserve_exact(plain_size)
        .map_err(|_| corrupt(format_args!("no memory for its {plain_size} bytes")))?;
    match method {
        ZSTD => {
            let mut zstd = zstd::bulk::Decompressor::new().map_err(corrupt)?;
            zstd.decompress_to_buffer(stream, &mut plain)
                .map_err(corrupt)?;
        }
        ZLIB => {
            plain.resize(plain_size, 0);
            let has_zlib_header = true;
            let ignores_checksum = false;
            let inflated = miniz_oxide::inflate::decompress_slice_iter_to_slice(
                &mut plain,
                [stream].into_iter(),
                has_zlib_header,
                ignores_checksum,
            );
            let len = inflated.map_err(|_| corrupt("its zlib stream is damaged"))?;
            plain.truncate(len);
        }
        _ => return Err(corrupt("an unknown compression method")),
    }
    Ok(plain)
}

/// Reads the [descriptor of a zstd frame](https://www.rfc-editor.org/rfc/rfc8878.html#section-3.1.1.1.1).
fn has_checksum(frame: &[u8]) -> bool {
    const DESCRIPTOR_OFFSET: usize = 4;
    const CHECKSUM_FLAG: u8 = 1 << 2;
    let descriptor = frame.get(DESCRIPTOR_OFFSET);
    descriptor.is_some_and(|descriptor| descriptor & CHECKSUM_FLAG != 0)
}
