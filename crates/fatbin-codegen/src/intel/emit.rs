//! From the prepared module to the archive of SPIR-V.

use std::collections::HashSet;

use fatbin_format::code_object::spirv::{Archive, Common};
use fatbin_format::{PanicSites, Vendor};
use rspirv::binary::{Assemble, Disassemble};

use super::statics::Layout;
use super::{lowering, meetings, primitives, spirv};
use crate::backend::Dialect;
use crate::emit::{record, waits};
use crate::fault::Fault;
use crate::llvm::{Global, Machine, Module, Output, Processor};
use crate::prepare::inlining;
use crate::target::{Kernels, Target};
use crate::{checks, graphs, symbols};

/// Finds the memory that each address is in, merges neighbouring loads and stores, and takes all other vectors apart.
const TIDY: &str = "function(lower-constant-intrinsics,sroa,infer-address-spaces,instcombine<no-verify-fixpoint>,simplifycfg,\
    infer-alignment,load-store-vectorizer,scalarizer,early-cse,lower-switch)";

pub fn run(
    mut module: Module,
    kernels: &Kernels,
    target: &Target,
    dialect: &Dialect,
    as_text: bool,
) -> Result<Vec<u8>, Fault> {
    // Only a kernel's own function can return from it, or see its parameters.
    let mut callees = module.defined_functions();
    callees.retain(|function| !function.name().starts_with(symbols::ENTRY_PREFIX));
    callees.into_iter().for_each(inlining::force);
    module.run_passes("always-inline,globaldce", None)?;
    let with_waves = flatten_blocks_with_waves(&module);
    module.link_text(&primitives::for_target(target))?;
    inlining::inline_forced(&mut module)?;

    checks::merge(&mut module, dialect)?;
    waits::end_spins_after_panic(&module, dialect);
    meetings::arrange(&mut module, kernels, &with_waves)?;
    record::link(&mut module, dialect)?;
    // Else what they are about would be translated too.
    for assumption in module.calls_to("llvm.assume") {
        assumption.erase();
    }
    module.run_passes(TIDY, Some(&machine_with_address_spaces()?))?;
    lowering::run(&mut module, dialect)?;

    let layout = Layout::of(&module)?;
    let mut modules = Vec::new();
    let mut text = String::new();
    for (name, signature) in kernels {
        let entry_name = symbols::entry_point(name);
        let Some(function) = module.function(&entry_name) else {
            return Err(Fault::Unexpected(format!("`{name}` has been lost")));
        };
        let kernel = spirv::Kernel {
            function,
            symbol: target.header.kernel_symbol(name),
            signature,
            wave_size: with_waves.contains(&entry_name).then_some(target.wave_size),
        };
        let translated = spirv::translate(&module, &layout, dialect, &kernel)?;
        if as_text {
            let heading = heading(&kernel.symbol);
            let assembly = translated.disassemble();
            text += &format!("{heading}\n{assembly}\n{LAST_LINE}\n");
        }
        let words = translated.assemble().into_iter();
        modules.push(words.flat_map(u32::to_le_bytes).collect());
    }
    if as_text {
        return Ok(text.into_bytes());
    }
    let common = Common {
        wave_size: target.wave_size,
        statics: layout.statics,
        panic_sites: panic_sites(&module),
    };
    Ok(Archive::write(&common, &modules))
}

/// The line below a kernel's text.
pub const LAST_LINE: &str = "; end of kernel";

/// The line above a kernel's text.
pub fn heading(symbol: &str) -> String {
    format!("; kernel {symbol}:")
}

/// Has each kernel that asks for the size of its waves take its block as one row of threads. Gives their names.
fn flatten_blocks_with_waves(module: &Module) -> HashSet<String> {
    let wave_size = module.function(primitives::WAVE_SIZE);
    let with_waves = graphs::before(&graphs::calls(module), wave_size);
    for call in module.calls_to(primitives::THREAD_ID) {
        if with_waves.contains(&call.block().function()) {
            let in_row = module.declare(primitives::THREAD_ID_IN_ROW, call.called_type());
            call.replace_with_call(in_row, &call.arguments());
        }
    }
    with_waves.iter().map(|function| function.name()).collect()
}

/// `infer-address-spaces` does nothing without a back end that has some. This one makes no code.
fn machine_with_address_spaces() -> Result<Machine, String> {
    Machine::new(&Processor {
        back_end: "AMDGPU",
        triple: Vendor::Amd.triple(),
        name: "gfx900".into(),
        features: String::new(),
        output: Output::Object,
    })
}

fn panic_sites(module: &Module) -> Vec<u8> {
    let global = module.global(&PanicSites::SYMBOL.to_string_lossy());
    let contents = global.and_then(Global::constant_contents);
    let bytes = contents.and_then(|contents| contents.as_bytes());
    bytes.unwrap_or_default().to_vec()
}
