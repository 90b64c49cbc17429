//! Checks an object against what was asked for. LLVM is lenient, and drivers' errors say little.

use fatbin_format::Signature;
use fatbin_format::code_object::{CodeObject, Kernel};

use crate::fault::Fault;
use crate::target::{Kernels, Object, Target};

pub fn verify(bytes: Vec<u8>, target: &Target, kernels: &Kernels) -> Result<Object, Fault> {
    let parsed = CodeObject::parse(&bytes)
        .map_err(|error| Fault::Unexpected(format!("its object is unusable: {error}")))?;
    check(&parsed, target, kernels)?;
    Ok(Object { bytes, parsed })
}

fn check(object: &CodeObject, target: &Target, kernels: &Kernels) -> Result<(), Fault> {
    let found = &object.header;
    let wanted = &target.header;
    if found != wanted {
        return Err(Fault::Unexpected(format!(
            "its object is {} for {}, not {}",
            found.format, found.target, wanted.format
        )));
    }
    if !object.undefined_symbols.is_empty() {
        return Err(Fault::Undefined(object.undefined_symbols.clone()));
    }
    for kernel in &object.kernels {
        let Some(signature) = kernels.get(&kernel.name) else {
            return Err(Fault::StrayEntryPoint(kernel.name.clone()));
        };
        check_kernel(kernel, signature, target)?;
    }
    if object.kernels.len() != kernels.len() || object.signatures != *kernels {
        return unexpected("its object lacks a kernel or a signature");
    }
    Ok(())
}

fn check_kernel(kernel: &Kernel, signature: &Signature, target: &Target) -> Result<(), Fault> {
    if kernel.max_block_threads != signature.max_block_threads() {
        return unexpected("its block size is not the one asked for");
    }
    if !kernel.takes(signature) {
        return unexpected("its arguments are not as the host passes them");
    }
    if kernel.wave_size != target.wave_size {
        return unexpected(&format!("it has {}-wide waves", kernel.wave_size));
    }
    if kernel.uses_dynamic_stack {
        return unexpected("its stack has no known size");
    }
    if kernel.uses_host_call {
        return Err(Fault::HostCall);
    }
    Ok(())
}

fn unexpected(what: &str) -> Result<(), Fault> {
    Err(Fault::Unexpected(what.to_owned()))
}

#[cfg(test)]
mod tests {
    use fatbin_format::code_object::{Argument, Format, Header};

    use super::*;

    fn good_object() -> CodeObject {
        let signature = Signature::parse(format!("{:032x}pv", 1024).as_bytes()).unwrap();
        let argument = |offset, is_pointer| Argument {
            offset,
            size: 8,
            is_pointer,
        };
        let kernel = Kernel {
            name: "k".into(),
            arguments: vec![argument(0, true), argument(8, false)],
            wave_size: 32,
            max_block_threads: 1024,
            ..Kernel::default()
        };
        let header = Header {
            target: "gfx1010:xnack-".parse().unwrap(),
            format: Format::CodeObject(5),
        };
        CodeObject {
            header,
            kernels: vec![kernel],
            signatures: [("k".into(), signature)].into(),
            undefined_symbols: Vec::new(),
        }
    }

    #[test]
    fn each_fault_of_an_object_is_caught() {
        let good = good_object();
        let target = Target {
            header: good.header.clone(),
            wave_size: 32,
        };
        check(&good, &target, &good.signatures).unwrap();

        let refused = |expected: &str, spoil: fn(&mut CodeObject)| {
            let mut object = good.clone();
            spoil(&mut object);
            let message = check(&object, &target, &good.signatures)
                .unwrap_err()
                .to_string();
            assert!(message.contains(expected), "{message}");
        };
        refused("for gfx1010,", |it| {
            it.header.target = "gfx1010".parse().unwrap()
        });
        refused("is code object v6", |it| {
            it.header.format = Format::CodeObject(6)
        });
        refused("`memcmp`", |it| it.undefined_symbols.push("memcmp".into()));
        refused("lacks a kernel", |it| it.kernels.clear());
        refused("or a signature", |it| it.signatures.clear());
        refused("arguments", |it| {
            it.kernels[0].arguments[1].is_pointer = true
        });
        refused("arguments", |it| it.kernels[0].arguments[1].offset = 16);
        refused("64-wide", |it| it.kernels[0].wave_size = 64);
        refused("stack", |it| it.kernels[0].uses_dynamic_stack = true);
        refused("host-call", |it| it.kernels[0].uses_host_call = true);
        refused("block size", |it| it.kernels[0].max_block_threads = 256);
        refused("`stray`", |it| it.kernels[0].name = "stray".into());
    }
}
