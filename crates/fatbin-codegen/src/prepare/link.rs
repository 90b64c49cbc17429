//! Joins the crates' bitcode, finds the kernels in it, and gives each a name of its own.

use fatbin_format::Signature;
use fatbin_format::code_object::names;

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::{Context, Module};
use crate::symbols::{self, BODY_PREFIX};
use crate::target::Kernels;

/// What `#[kernel]` or `instances!` has exported.
struct Export {
    /// How its two symbols end: its module, text that makes it unique, and its name, joined by `@`.
    key: String,
    signature: Signature,
    /// See [`names::choices`].
    names: [String; 3],
}

/// `crates` is not empty, since `core` is one.
pub fn run<'c>(
    context: &'c Context,
    crates: &[Vec<u8>],
    dialect: &Dialect,
) -> Result<(Module<'c>, Kernels), Fault> {
    let mut exports = Vec::new();
    let mut read = |bitcode: &[u8]| -> Result<Module<'c>, Fault> {
        let module = context.parse(bitcode)?;
        add_exports(&module, &mut exports)?;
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
    let kernels = give_names(&whole, &exports)?;
    Ok((whole, kernels))
}

fn add_exports(module: &Module, exports: &mut Vec<Export>) -> Result<(), Fault> {
    for global in module.globals() {
        let symbol = global.name();
        let Some(key) = symbol.strip_prefix(Signature::PREFIX) else {
            continue;
        };
        let text = global.constant_contents().and_then(|text| text.as_bytes());
        let signature = text.and_then(Signature::parse);
        let parts = Vec::from_iter(key.splitn(3, '@'));
        let (Some(signature), &[path, _, name]) = (signature, &parts[..]) else {
            return Err(Fault::Unexpected(format!("`{symbol}` is no signature")));
        };
        if exports.iter().any(|other| other.key == key) {
            return Err(Fault::SameName(name.to_owned()));
        }
        exports.push(Export {
            key: key.to_owned(),
            names: names::choices(path, name, &signature),
            signature,
        });
    }
    Ok(())
}

/// Renames the symbols of each export.
fn give_names(module: &Module, exports: &[Export]) -> Result<Kernels, Fault> {
    let is_unique = |name: &&String| {
        let claimants = exports.iter().filter(|one| one.names.contains(name));
        claimants.count() == 1
    };
    let mut kernels = Kernels::new();
    for export in exports {
        let Some(name) = export.names.iter().find(is_unique) else {
            return Err(Fault::SameName(export.names[0].clone()));
        };
        if let Some(body) = module.function(&format!("{BODY_PREFIX}{}", export.key)) {
            body.set_name(&format!("{BODY_PREFIX}{name}"));
        }
        let signature_symbol = format!("{}{}", Signature::PREFIX, export.key);
        if let Some(signature) = module.global(&signature_symbol) {
            signature.set_name(&Signature::symbol(name));
        }
        kernels.insert(name.clone(), export.signature.clone());
    }
    Ok(kernels)
}
