//! `manifest.json`: what a release holds, and what built it.

use anyhow::Result;
use fatbin_codegen::Object;
use fatbin_format::bundle::Bundle;
use fatbin_format::code_object::{CodeObject, Format};
use fatbin_format::{TargetId, Version};
use serde::{Deserialize, Serialize};

use crate::executable::glibc_floor;
use crate::files::sha256;
use crate::host::{Host, HostFile, Library};
use crate::output::table;
use crate::toolchain::Toolchain;

pub const FILE_NAME: &str = "manifest.json";
/// Goes up only when a field changes its meaning or goes away.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Manifest {
    format_version: u32,
    fatbin: &'static str,
    toolchain: Toolchain,
    host: HostRecord,
    pub bundle: FileRecord,
    objects: Vec<ObjectRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    libraries: Vec<LibraryRecord>,
    /// The package's further programs and libraries.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<HostRecord>,
}

/// A further bundle in the executable.
#[derive(Serialize)]
struct LibraryRecord {
    package: String,
    bytes: usize,
    sha256: String,
    objects: Vec<ObjectRecord>,
}

#[derive(Serialize, Deserialize)]
pub struct FileRecord {
    pub file: String,
    bytes: usize,
    sha256: String,
}

#[derive(Serialize)]
struct HostRecord {
    #[serde(flatten)]
    file: FileRecord,
    triple: String,
    glibc_floor: Option<Version>,
}

#[derive(Serialize)]
struct ObjectRecord {
    target: TargetId,
    #[serde(flatten)]
    format: Format,
    wave_size: Option<u32>,
    bytes: usize,
    sha256: String,
    kernels: Vec<String>,
}

impl Manifest {
    pub fn new(
        toolchain: &Toolchain,
        host: &Host,
        bundle: &[u8],
        objects: &[Object],
    ) -> Result<Self> {
        let record = |file| HostRecord::new(file, &host.target.triple);
        Ok(Self {
            format_version: FORMAT_VERSION,
            fatbin: env!("CARGO_PKG_VERSION"),
            toolchain: toolchain.clone(),
            host: record(&host.main),
            others: host.others.iter().map(record).collect(),
            bundle: FileRecord::new(format!("{}.hipfb", host.main.cargo_name), bundle),
            objects: objects.iter().map(ObjectRecord::new).collect(),
            libraries: host
                .libraries
                .iter()
                .map(LibraryRecord::new)
                .collect::<Result<_>>()?,
        })
    }

    /// The files that an earlier manifest lists; `None` if the JSON is not ours.
    pub fn files_in(json: &[u8]) -> Option<Vec<String>> {
        #[derive(Deserialize)]
        struct Earlier {
            #[serde(rename = "fatbin")]
            _release: String,
            host: FileRecord,
            bundle: FileRecord,
            #[serde(default)]
            others: Vec<FileRecord>,
        }
        let earlier: Earlier = serde_json::from_slice(json).ok()?;
        let mut files = vec![earlier.host.file, earlier.bundle.file];
        files.extend(earlier.others.into_iter().map(|record| record.file));
        Some(files)
    }
}

impl FileRecord {
    fn new(file: String, bytes: &[u8]) -> Self {
        Self {
            file,
            bytes: bytes.len(),
            sha256: sha256(bytes),
        }
    }
}

impl HostRecord {
    fn new(file: &HostFile, triple: &str) -> Self {
        Self {
            file: FileRecord::new(file.name.clone(), &file.bytes),
            triple: triple.into(),
            glibc_floor: glibc_floor(&file.bytes),
        }
    }
}

impl LibraryRecord {
    fn new(library: &Library) -> Result<Self> {
        let mut objects = Vec::new();
        for (_, bytes) in Bundle::parse(&library.bundle)?.entries() {
            let parsed = CodeObject::parse(bytes)?;
            let bytes = bytes.to_vec();
            objects.push(ObjectRecord::new(&Object { bytes, parsed }));
        }
        Ok(Self {
            package: library.package.clone(),
            bytes: library.bundle.len(),
            sha256: sha256(&library.bundle),
            objects,
        })
    }
}

impl ObjectRecord {
    fn new(Object { bytes, parsed }: &Object) -> Self {
        Self {
            target: parsed.header.target.clone(),
            format: parsed.header.format,
            wave_size: parsed.wave_size(),
            bytes: bytes.len(),
            sha256: sha256(bytes),
            kernels: parsed
                .user_kernels()
                .map(|kernel| kernel.name.clone())
                .collect(),
        }
    }
}

impl std::fmt::Display for Manifest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let row = |object: &ObjectRecord| {
            [
                object.target.to_string(),
                object.format.to_string(),
                object.wave_size.unwrap_or(0).to_string(),
                object.bytes.to_string(),
            ]
        };
        let rows = self.objects.iter().map(row);
        writeln!(f, "{}", table(["target", "format", "wave", "bytes"], rows))?;

        let count = self.objects.len();
        let unpacked: usize = self.objects.iter().map(|object| object.bytes).sum();
        let packed = self.bundle.bytes;
        let FileRecord { file, bytes, .. } = &self.host.file;
        write!(
            f,
            "{count} targets: {unpacked} bytes, packed to {packed}, in `{file}` of {bytes} bytes"
        )?;
        for library in &self.libraries {
            let LibraryRecord { package, bytes, .. } = library;
            let count = library.objects.len();
            write!(
                f,
                "\nand the library `{package}`: {count} targets, packed to {bytes}"
            )?;
        }
        Ok(())
    }
}
