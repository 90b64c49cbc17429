//! Checks an object against what was asked for. LLVM is lenient, and drivers' errors say little.

use std::collections::HashMap;

use fatbin_format::code_object::{CodeObject, DESCRIBE_PANIC, Kernel};

use super::Object;
use super::entry::EntryPoint;
use crate::config::Target;
use crate::output::join;

const COMPILER_FAULT: &str =
    "this Rust does not build what fatbin expects: update fatbin, or remove this target";

pub fn verify(bytes: Vec<u8>, target: &Target, kernels: &[EntryPoint]) -> Result<Object, String> {
    let parsed = CodeObject::parse(&bytes)
        .map_err(|error| format!("its object is unusable: {error}; {COMPILER_FAULT}"))?;
    check(&parsed, target, kernels)?;
    Ok(Object { bytes, parsed })
}

fn check(object: &CodeObject, target: &Target, kernels: &[EntryPoint]) -> Result<(), String> {
    let (found, wanted) = (&object.header, &target.header);
    if found != wanted {
        return Err(format!(
            "its object is {} for {}, not {}; {COMPILER_FAULT}",
            found.format, found.target, wanted.format
        ));
    }
    if !object.undefined_symbols.is_empty() {
        let names = join(
            object
                .undefined_symbols
                .iter()
                .map(|name| format!("`{name}`")),
            ", ",
        );
        return Err(format!(
            "it uses {names}, which no GPU has. Write that in Rust, or use `fatbin_device::math`"
        ));
    }
    let by_name: HashMap<&str, &Kernel> = object
        .kernels
        .iter()
        .map(|kernel| (kernel.name.as_str(), kernel))
        .collect();
    let find = |name: &str| {
        by_name
            .get(name)
            .ok_or_else(|| format!("its object lacks `{name}`; {COMPILER_FAULT}"))
    };
    find(DESCRIBE_PANIC)?;
    kernels.iter().try_for_each(|EntryPoint { name, signature }| {
        let kernel = find(name)?;
        if !kernel.takes(signature) || object.signatures.get(name) != Some(signature) {
            return Err(format!("its arguments or its block size are not as the host passes them; {COMPILER_FAULT}"));
        }
        check_kernel(kernel, target)
    })?;
    match object
        .user_kernels()
        .find(|kernel| !object.signatures.contains_key(&kernel.name))
    {
        Some(stray) => Err(format!(
            "`{}` is an entry point without `#[kernel]`: use that attribute",
            stray.name
        )),
        None => Ok(()),
    }
}

fn check_kernel(kernel: &Kernel, target: &Target) -> Result<(), String> {
    if kernel.wave_size != target.wave_size {
        return Err(format!(
            "it has {}-wide waves, not {}; {COMPILER_FAULT}",
            kernel.wave_size, target.wave_size
        ));
    }
    if kernel.uses_dynamic_stack {
        return Err("its stack has no known size, since it recurses or calls through a pointer, as `sort_unstable`, \
                    `dyn` and formatting do. Use a loop, such as an insertion sort, and generics"
            .into());
    }
    if kernel.uses_host_call {
        return Err("it asks for a host-call buffer, and so would not launch without PCIe atomics. Remove calls \
                    through pointers and to `extern` functions"
            .into());
    }
    if kernel.shared_bytes.is_some_and(|bytes| bytes > 0) {
        return Err(format!("it has shared memory of its own; {COMPILER_FAULT}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use fatbin_format::Signature;
    use fatbin_format::code_object::{Argument, Format, Header};

    use super::*;

    #[test]
    fn each_fault_of_an_object_is_caught() {
        let (name, signature) = (
            "k".to_owned(),
            Signature::parse(format!("{:032x}pv", 1024).as_bytes()).unwrap(),
        );
        let header = Header {
            target: "gfx1010:xnack-".parse().unwrap(),
            format: Format::CodeObject(5),
        };
        let target = Target {
            header: header.clone(),
            wave_size: 32,
        };
        let kernel = Kernel {
            name: name.clone(),
            arguments: vec![
                Argument {
                    offset: 0,
                    size: 8,
                    is_pointer: true,
                },
                Argument {
                    offset: 8,
                    size: 8,
                    is_pointer: false,
                },
            ],
            wave_size: 32,
            max_block_threads: 1024,
            ..Kernel::default()
        };
        let good = CodeObject {
            header,
            kernels: vec![
                kernel,
                Kernel {
                    name: DESCRIBE_PANIC.into(),
                    ..Kernel::default()
                },
            ],
            signatures: [(name.clone(), signature.clone())].into(),
            undefined_symbols: Vec::new(),
        };
        let expected_kernels = [EntryPoint { name, signature }];
        assert_eq!(check(&good, &target, &expected_kernels), Ok(()));

        type Spoil = fn(&mut CodeObject);
        let faults: [(Spoil, &str); 12] = [
            (
                |object| object.header.target = "gfx1010".parse().unwrap(),
                "for gfx1010,",
            ),
            (
                |object| object.header.format = Format::CodeObject(6),
                "is code object v6",
            ),
            (
                |object| object.undefined_symbols.push("memcmp".into()),
                "`memcmp`",
            ),
            (|object| drop(object.kernels.remove(0)), "lacks `k`"),
            (
                |object| object.kernels[0].arguments[1].is_pointer = true,
                "arguments",
            ),
            (
                |object| object.kernels[0].arguments[1].offset = 16,
                "arguments",
            ),
            (|object| object.signatures.clear(), "arguments"),
            (|object| object.kernels[0].wave_size = 64, "64-wide"),
            (
                |object| object.kernels[0].uses_dynamic_stack = true,
                "stack",
            ),
            (
                |object| object.kernels[0].uses_host_call = true,
                "host-call",
            ),
            (
                |object| object.kernels[0].max_block_threads = 256,
                "block size",
            ),
            (
                |object| {
                    object.kernels.push(Kernel {
                        name: "stray".into(),
                        ..Kernel::default()
                    })
                },
                "`stray`",
            ),
        ];
        for (spoil, expected) in faults {
            let mut object = good.clone();
            spoil(&mut object);
            let message = check(&object, &target, &expected_kernels).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
