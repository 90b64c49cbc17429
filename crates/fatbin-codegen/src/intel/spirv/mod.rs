//! Translates one kernel to a [SPIR-V](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html) module.
//!
//! The kernel is one function, and `lowering` has been through it. Whatever else is found is refused, never left out.
//! `scalar` says how values are held. The files that extend `Encoder` know nothing of the kernel, and those that
//! extend `Translator` read it.

mod addresses;
mod atomics;
mod bits;
mod built_ins;
mod calls;
mod encoder;
mod floats;
mod flow;
mod fusing;
mod integers;
mod members;
mod memory;
mod scalar;
mod strides;
mod translator;
mod values;
mod variables;
mod wide;

use fatbin_format::Signature;
use fatbin_format::code_object::spirv::{SIGNATURE_LABEL, VERSION};
use rspirv::dr::{self, Instruction, ModuleHeader, Operand};
use rspirv::spirv::{Capability, ExecutionMode, ExecutionModel, Op, SourceLanguage, Word};

use super::statics::Layout;
use crate::backend::Dialect;
use crate::fault::Fault;
use crate::graphs;
use crate::llvm::{Block, Function, Module};
use encoder::{Encoder, without_result};
use translator::Translator;

/// Drivers give a module the features of this version of OpenCL C, which is the first with generic pointers.
const OPENCL_C_2_0: u32 = 200_000;

pub struct Kernel<'m, 'a> {
    pub function: Function<'m>,
    pub symbol: String,
    pub signature: &'a Signature,
    /// `None` leaves the choice to the driver.
    pub wave_size: Option<u32>,
}

pub fn translate<'m>(
    module: &'m Module,
    layout: &Layout<'m>,
    dialect: &Dialect,
    kernel: &Kernel<'m, '_>,
) -> Result<dr::Module, Fault> {
    let mut translator = Translator::new(module, layout, dialect);
    let flow = graphs::control_flow(kernel.function);
    let blocks = graphs::in_dominance_order(&flow, kernel.function.blocks()[0]);
    translator.first_block(kernel, &blocks)?;
    translator.body(&blocks)?;
    let parameters = translator.name_parameters();
    let id = translator.encoder.end_function(&parameters);
    Ok(finish(translator.encoder, kernel, id))
}

impl<'m> Translator<'m, '_> {
    /// Makes all that any block may use. A constant such as a static's address takes instructions too.
    fn first_block(&mut self, kernel: &Kernel<'m, '_>, blocks: &[Block<'m>]) -> Result<(), Fault> {
        let label = self.encoder.new_id();
        self.encoder.begin_block(label);
        let mut instructions = Vec::from_iter(blocks.iter().copied().flat_map(Block::instructions));
        instructions.retain(|&instruction| !calls::is_hint(instruction));
        self.make_room_on_stack(&instructions)?;
        self.take_words(kernel.function, kernel.signature);
        for operand in instructions.iter().flat_map(|one| one.operands()) {
            if operand.is_constant() {
                self.parts(operand)?;
            }
        }
        Ok(())
    }
}

/// Adds what the module says of its kernel, whose function is `id`.
fn finish(mut encoder: Encoder, kernel: &Kernel, id: Word) -> dr::Module {
    let mut entry_point = vec![
        ExecutionModel::Kernel.into(),
        Operand::IdRef(id),
        kernel.symbol.as_str().into(),
    ];
    entry_point.extend(encoder.built_ins.iter().map(|&(_, id)| Operand::IdRef(id)));
    let no_fusing = vec![Operand::IdRef(id), ExecutionMode::ContractionOff.into()];
    let mut modes = vec![no_fusing];
    if let Some(size) = kernel.wave_size {
        encoder.require(Capability::SubgroupDispatch);
        let mode = ExecutionMode::SubgroupSize.into();
        modes.push(vec![Operand::IdRef(id), mode, size.into()]);
    }
    let signature = String::from_utf8_lossy(kernel.signature.as_bytes());
    let signature = vec![format!("{SIGNATURE_LABEL}{signature}").into()];
    let signature = Instruction::new(Op::String, None, Some(encoder.new_id()), signature);
    let source = vec![SourceLanguage::OpenCL_C.into(), OPENCL_C_2_0.into()];
    let mut header = ModuleHeader::new(encoder.new_id());
    header.set_version(VERSION.0 as u8, VERSION.1 as u8);

    let mode = |operands| without_result(Op::ExecutionMode, operands);
    dr::Module {
        header: Some(header),
        entry_points: vec![without_result(Op::EntryPoint, entry_point)],
        execution_modes: modes.into_iter().map(mode).collect(),
        debug_string_source: vec![signature, without_result(Op::Source, source)],
        ..encoder.module
    }
}
