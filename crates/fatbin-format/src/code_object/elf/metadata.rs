//! The kernels, as the object's [MessagePack note](https://llvm.org/docs/AMDGPUUsage.html#code-object-metadata) lists
//! them.

use object::LittleEndian as LE;
use object::read::elf::{FileHeader, ProgramHeader};
use serde::Deserialize;

use super::Elf;
use super::image::Image;
use super::symbols::Symbols;
use crate::code_object::{Argument, Error, Kernel, corrupt};

const NT_AMDGPU_METADATA: u32 = 32;

/// Of a [kernel's descriptor](https://llvm.org/docs/AMDGPUUsage.html#kernel-descriptor).
const DESCRIPTOR_BYTES: u64 = 64;
/// Where a descriptor says how far its code is from it.
const CODE_DISTANCE_OFFSET: usize = 16;
const SHORTEST_INSTRUCTION_BYTES: u64 = 4;

pub fn kernels(
    elf: &Elf,
    bytes: &[u8],
    symbols: &Symbols,
    image: &Image,
) -> Result<Vec<Kernel>, Error> {
    let note = note(elf, bytes)?;
    let metadata: Metadata = rmp_serde::from_slice(note).map_err(corrupt)?;
    metadata
        .kernels
        .into_iter()
        .map(|kernel| kernel.check(symbols, image))
        .collect()
}

fn note<'a>(elf: &Elf, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
    for segment in elf.program_headers(LE, bytes).map_err(corrupt)? {
        let notes = segment.notes(LE, bytes).map_err(corrupt)?;
        for note in notes.into_iter().flatten() {
            let note = note.map_err(corrupt)?;
            if note.name() == b"AMDGPU" && note.n_type(LE) == NT_AMDGPU_METADATA {
                return Ok(note.desc());
            }
        }
    }
    Err(corrupt("no kernel metadata"))
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentMetadata>,
    #[serde(rename = ".kernarg_segment_size")]
    argument_bytes: u32,
    #[serde(rename = ".wavefront_size")]
    wave_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_block_threads: u32,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    spilled_registers: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u32,
    #[serde(rename = ".uses_dynamic_stack", default)]
    uses_dynamic_stack: bool,
}

#[derive(Deserialize)]
struct ArgumentMetadata {
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".size")]
    size: u32,
    #[serde(rename = ".value_kind")]
    kind: String,
}

impl KernelMetadata {
    /// Its address and its bytes.
    fn find_descriptor<'a>(&self, symbols: &Symbols, image: &Image<'a>) -> Option<(u64, &'a [u8])> {
        let &(address, _) = symbols.defined.get(self.descriptor.as_str())?;
        let descriptor = image.at(address, DESCRIPTOR_BYTES)?;
        Some((address, descriptor))
    }

    fn check(self, symbols: &Symbols, image: &Image) -> Result<Kernel, Error> {
        let broken = |what: &str| corrupt(format_args!("kernel {:?} {what}", self.name));
        let Some((address, descriptor)) = self.find_descriptor(symbols, image) else {
            return Err(broken("has no descriptor (its .kd symbol)"));
        };
        let code_distance = descriptor[CODE_DISTANCE_OFFSET..]
            .first_chunk()
            .map_or(0, |distance| i64::from_le_bytes(*distance));
        let code_address = address.wrapping_add_signed(code_distance);
        if image.at(code_address, SHORTEST_INSTRUCTION_BYTES).is_none() {
            return Err(broken("has no code"));
        }

        let mut arguments = Vec::new();
        let mut uses_host_call = false;
        for argument in &self.arguments {
            let end = argument.offset.saturating_add(argument.size);
            if end > self.argument_bytes {
                return Err(broken("has an argument outside its argument block"));
            }
            uses_host_call |= argument.kind == "hidden_hostcall_buffer";
            if !argument.kind.starts_with("hidden_") {
                arguments.push(Argument {
                    offset: argument.offset,
                    size: argument.size,
                    is_pointer: argument.kind == "global_buffer",
                });
            }
        }
        Ok(Kernel {
            arguments,
            uses_host_call,
            name: self.name,
            wave_size: self.wave_size,
            max_block_threads: self.max_block_threads,
            vector_registers: Some(self.vector_registers),
            scalar_registers: Some(self.scalar_registers),
            scratch_bytes: Some(self.scratch_bytes),
            spilled_registers: Some(self.spilled_registers),
            shared_bytes: Some(self.shared_bytes),
            uses_dynamic_stack: self.uses_dynamic_stack,
        })
    }
}
