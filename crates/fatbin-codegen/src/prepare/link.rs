//! Joins the crates' bitcode, and finds the kernels in it.

use fatbin_format::Signature;

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::{Context, Module};
use crate::symbols;
use crate::target::Kernels;

/// `crates` is not empty, since `core` is one.
pub fn run<'c>(
    context: &'c Context,
    crates: &[Vec<u8>],
    dialect: &Dialect,
) -> Result<(Module<'c>, Kernels), Fault> {
    let mut kernels = Kernels::new();
    let mut read = |bitcode: &[u8]| -> Result<Module<'c>, Fault> {
        let module = context.parse(bitcode)?;
        add_kernels(&module, &mut kernels)?;
        Ok(module)
    };
    let mut whole = read(&crates[0])?;
    for bitcode in &crates[1..] {
        whole.link(read(bitcode)?)?;
    }

    // It is the first crate's, with a hash that says nothing of the code.
    whole.set_source_name("kernels");
    for function in whole.functions() {
        if function.is_defined() && function.convention() == dialect.kernel_convention {
            return Err(Fault::StrayEntryPoint(symbols::readable(&function.name())));
        }
        // The processor that rustc was told of is not the one that this code is for.
        function.remove_text("target-cpu");
        function.remove_text("target-features");
    }
    Ok((whole, kernels))
}

fn add_kernels(module: &Module, kernels: &mut Kernels) -> Result<(), Fault> {
    for global in module.globals() {
        let symbol = global.name();
        let Some(name) = symbol.strip_prefix(Signature::PREFIX) else {
            continue;
        };
        let text = global.constant_contents().and_then(|text| text.as_bytes());
        let Some(signature) = text.and_then(Signature::parse) else {
            return Err(Fault::Unexpected(format!("`{symbol}` is no signature")));
        };
        if kernels.insert(name.to_owned(), signature).is_some() {
            return Err(Fault::SameName(name.to_owned()));
        }
    }
    Ok(())
}
