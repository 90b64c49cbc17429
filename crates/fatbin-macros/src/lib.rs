//! The macros of fatbin. Use them through `fatbin-device` and `fatbin`.

#![forbid(unsafe_code)]

mod embed;
mod kernel;
mod linked_features;
mod plain;
mod rustc_arguments;
mod source_files;
mod source_hash;

use proc_macro::TokenStream;
use syn::parse::Nothing;
use syn::parse_macro_input;

/// Makes a function a kernel, which runs once per thread on a GPU or on the CPU.
///
/// On the host the name becomes a launch function: it takes the host's form of each parameter and
/// returns a `Call` for `Device::launch`. The `fatbin_device` front page lists the parameter types.
///
/// A kernel is not generic, returns nothing, and has a name that no other kernel of the program has.
/// If it is an `unsafe fn`, so is its launch function.
///
/// `#[kernel(max_block_threads = 256)]`, or any number up to the default of 1024, refuses larger blocks. In
/// return a GPU gives each thread more registers: use it where `cargo fatbin inspect` shows scratch.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(parse_macro_input!(arguments), parse_macro_input!(item))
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

/// Embeds the GPU code that `cargo fatbin` built, as a `fatbin::Kernels`. Use it once in a program.
///
/// The bundle is the file that `FATBIN_BUNDLE` names at compile time. Under plain `cargo build` there is
/// none, and kernels run on the CPU.
#[proc_macro]
pub fn embedded(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as Nothing);
    embed::expand().into()
}
