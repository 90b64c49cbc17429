//! The macros of fatbin. Use them through `fatbin-device` and `fatbin`.

#![forbid(unsafe_code)]

mod embed;
mod export;
mod format_with;
mod instance;
mod kernel;
mod libraries;
mod linked;
mod options;
mod parameter;
mod plain;
mod rustc_arguments;
mod source_files;
mod source_hash;
mod supplied;

use proc_macro::TokenStream;
use syn::parse::Nothing;
use syn::parse_macro_input;

/// Makes a function a kernel, which runs once per thread on a GPU or on the CPU.
///
/// On the host the name becomes a launch function: it takes the host's form of each parameter and
/// returns a `Call` for `Device::launch`. The `fatbin_device` front page lists the parameter types.
///
/// A kernel returns nothing. If it is an `unsafe fn`, so is its launch function. Like any function, it
/// can be re-exported, and may share its name with a kernel of another module or crate.
///
/// It may be generic over types and constants; `instances!` then lists those that it is compiled for.
/// The name of a generic kernel is also that of a type, so no module beside it can have that name.
///
/// `#[kernel(block = [16, 16])]` fixes the size of its blocks, along one to three axes. The host then need not
/// name it, and cannot name another, and the compiler can drop the bounds checks of shared arrays. A size may
/// be any constant, such as one of the kernel's generic parameters. Its launches have only as many axes as it
/// has sizes, and with two or three, at most 2^31 threads along each. That makes indices cheaper.
///
/// `#[kernel(max_block_threads = 256)]`, or any number up to the default of 1024, refuses larger blocks. In
/// return a GPU gives each thread more registers: use it where `cargo fatbin inspect` shows scratch.
///
/// `#[kernel(fuse_multiply_add)]` lets a GPU work out `a * b + c` in one instruction, with one rounding,
/// in this kernel and in all that it calls. That is faster, but the last bits then differ from device to
/// device. Other kernels, the functions of `math`, and what runs inside `math::unfused` are not affected.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(parse_macro_input!(arguments), parse_macro_input!(item))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// One item of `fatbin_device::instances!`, after the path of that crate and a comma.
#[doc(hidden)]
#[proc_macro]
pub fn instance(input: TokenStream) -> TokenStream {
    instance::expand(parse_macro_input!(input)).into()
}

/// The inside of `fatbin_device::println!`.
#[doc(hidden)]
#[proc_macro]
pub fn format_with(input: TokenStream) -> TokenStream {
    format_with::expand(parse_macro_input!(input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Implements `Plain` for a `#[repr(C)]` struct whose fields are all `Plain`.
#[proc_macro_derive(Plain)]
pub fn derive_plain(item: TokenStream) -> TokenStream {
    plain::expand(parse_macro_input!(item))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Embeds the GPU code that was built for this package, as a `fatbin::Kernels`. Use it once in a package.
///
/// The bundle is the file that `FATBIN_BUNDLE` names at compile time. `cargo fatbin` sets that, and so does a
/// package's own build script. Without either there is none. `Device::open` then takes a GPU only if all the
/// program's kernels are of libraries that ship their code, and else the CPU.
#[proc_macro]
pub fn embedded(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as Nothing);
    embed::expand().into()
}
