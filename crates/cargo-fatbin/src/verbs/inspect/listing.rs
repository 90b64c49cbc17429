//! What `inspect` prints.

use std::fmt;

use fatbin_format::TargetId;
use fatbin_format::code_object::{Argument, CodeObject, Error, Format, Header, Kernel};
use serde::Serialize;

use crate::gpus::known_gpus;
use crate::output::join;

#[derive(Serialize)]
pub struct Listing {
    pub bundles: Vec<BundleListing>,
}

#[derive(Serialize)]
pub struct BundleListing {
    /// The version of the compressed format.
    pub compression: Option<u16>,
    pub objects: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    /// Its name in the bundle.
    entry: Option<String>,
    bytes: usize,
    #[serde(flatten)]
    contents: Contents,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Contents {
    Read {
        target: TargetId,
        #[serde(flatten)]
        format: Format,
        wave_size: Option<u32>,
        covers: Vec<TargetId>,
        undefined_symbols: Vec<String>,
        kernels: Vec<Kernel>,
    },
    Unread {
        unread: String,
    },
}

impl Entry {
    pub fn new(id: Option<&str>, bytes: usize, object: Result<CodeObject, Error>) -> Self {
        let contents = match object {
            Ok(object) => Contents::Read {
                wave_size: object.wave_size(),
                covers: known_gpus()
                    .filter(|gpu| gpu.runs(&object.header))
                    .map(|gpu| gpu.processor)
                    .collect(),
                target: object.header.target,
                format: object.header.format,
                undefined_symbols: object.undefined_symbols,
                kernels: object.kernels,
            },
            Err(error) => Contents::Unread {
                unread: error.to_string(),
            },
        };
        Self {
            entry: id.map(String::from),
            bytes,
            contents,
        }
    }
}

impl BundleListing {
    pub fn headers(&self) -> Vec<Header> {
        let header = |entry: &Entry| match &entry.contents {
            Contents::Read { target, format, .. } => Some(Header {
                target: target.clone(),
                format: *format,
            }),
            Contents::Unread { .. } => None,
        };
        self.objects.iter().filter_map(header).collect()
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (bundle, number) in self.bundles.iter().zip(1..) {
            let is_a_bare_object = bundle.objects.iter().any(|object| object.entry.is_none());
            if !is_a_bare_object {
                let kind = match bundle.compression {
                    Some(version) => format!("compressed (v{version})"),
                    None => "plain".into(),
                };
                let bundles = self.bundles.len();
                let objects = bundle.objects.len();
                writeln!(f, "bundle {number} of {bundles}: {kind}, {objects} objects")?;
            }
            for entry in &bundle.objects {
                write!(f, "{entry}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.bytes;
        match &self.contents {
            Contents::Unread { unread } => {
                writeln!(
                    f,
                    "{}: {bytes} bytes, not read: {unread}",
                    self.entry.as_deref().unwrap_or("object")
                )
            }
            Contents::Read {
                target,
                format,
                wave_size,
                covers,
                undefined_symbols,
                kernels,
            } => {
                let wave = wave_size.map_or(String::new(), |size| format!(", wave size {size}"));
                writeln!(f, "{target}: {format}{wave}, {bytes} bytes")?;
                writeln!(f, "  covers {}", join(covers, " "))?;
                for name in undefined_symbols {
                    writeln!(f, "  undefined symbol {}", name.escape_debug())?;
                }
                for kernel in kernels {
                    writeln!(f, "  kernel {}", describe(kernel))?;
                }
                Ok(())
            }
        }
    }
}

fn describe(kernel: &Kernel) -> String {
    let arguments = join(kernel.arguments.iter().map(describe_argument), " ");
    let mut text = format!("{}({arguments})", kernel.name.escape_debug());
    let needs = needs_of(kernel);
    if !needs.is_empty() {
        text += "\n    ";
        text += &needs.join(", ");
    }
    text
}

/// Its size in bytes, or `ptr`, at its offset.
fn describe_argument(argument: &Argument) -> String {
    if argument.is_pointer {
        format!("ptr@{}", argument.offset)
    } else {
        format!("{}@{}", argument.size, argument.offset)
    }
}

fn needs_of(kernel: &Kernel) -> Vec<String> {
    let spilled_registers = kernel.spilled_registers.filter(|&count| count > 0);
    let counts = [
        (kernel.vector_registers, "vector registers"),
        (kernel.scalar_registers, "scalar registers"),
        (kernel.scratch_bytes, "bytes of scratch"),
        (spilled_registers, "spilled registers"),
        (kernel.shared_bytes, "bytes of static shared memory"),
    ];
    let mut needs = Vec::new();
    for (count, what) in counts {
        if let Some(count) = count {
            needs.push(format!("{count} {what}"));
        }
    }
    if kernel.uses_dynamic_stack {
        needs.push("a stack of unknown size".into());
    }
    if kernel.uses_host_call {
        needs.push("a host-call buffer".into());
    }
    needs
}
