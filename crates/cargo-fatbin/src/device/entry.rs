//! Writes the crate of entry points. Each takes its kernel's words one by one, typed as pointers or numbers.

use fatbin_format::Signature;

use crate::output::join;

pub struct EntryPoint {
    pub name: String,
    pub signature: Signature,
}

/// `libraries` is how many crates, named `kernels0` and so on, hold the kernels.
pub fn source(libraries: usize, kernels: &[EntryPoint]) -> String {
    let crates = join(
        (0..libraries).map(|index| format!("extern crate kernels{index};")),
        "\n",
    );
    let entries = join(kernels.iter().map(entry_point), "\n");
    format!(
        "#![no_std]
#![feature(abi_gpu_kernel, linkage)]
{crates}
use fatbin_device::__private::{{Named, enter}};
fatbin_device::__runtime!();
{entries}"
    )
}

/// What Rust cannot say of an entry point, as LLVM's pass `forceattrs` reads it.
pub fn amd_attributes(kernels: &[EntryPoint]) -> String {
    let line = |EntryPoint { name, signature }: &EntryPoint| {
        format!(
            "{name},amdgpu-flat-work-group-size=1,{}\n",
            signature.max_block_threads()
        )
    };
    kernels.iter().map(line).collect()
}

fn entry_point(EntryPoint { name, signature }: &EntryPoint) -> String {
    let types: Vec<_> = signature
        .pointers()
        .map(|is_pointer| if is_pointer { "*mut u8" } else { "u64" })
        .collect();
    let words = join((0..types.len()).map(|index| format!("word{index}")), ", ");
    let parameters = join(
        types
            .iter()
            .enumerate()
            .map(|(index, ty)| format!("word{index}: {ty}")),
        ", ",
    );
    let (types, hash) = (types.join(", "), signature.source_hash());
    format!(
        r#"#[unsafe(export_name = "{name}")]
unsafe extern "gpu-kernel" fn enter_{name}({parameters}) {{
    #[repr(C)]
    struct Words({types});
    let words = Words({words});
    // SAFETY: the host has checked this kernel's signature, and passes its words.
    unsafe {{ enter::<_, Named<0x{hash}>>((&raw const words).cast()) }}
}}"#
    )
}
