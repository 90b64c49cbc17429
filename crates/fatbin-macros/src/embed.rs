//! Expands `embedded!` into the bundle that the builder has named, in a section of its own.

use proc_macro2::TokenStream;
use quote::quote;

use crate::export::before_main;

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

pub fn expand() -> TokenStream {
    let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    if !is_set("FATBIN_BUNDLE") {
        return quote!({
            // Tells cargo to compile this again when the variable is set.
            const _: ::core::option::Option<&str> = ::core::option_env!("FATBIN_BUNDLE");
            ::fatbin::__private::embedded(#package, &[])
        });
    }
    if let Err(message) = crate::linked::check() {
        return quote!(::core::compile_error!(#message));
    }
    // Only a build script sets it. What `cargo fatbin` builds itself is the program's own code.
    let announcement = is_set("FATBIN_BUNDLE_CONTENTS").then(|| {
        let register = before_main(quote!(LIBRARY.register()));
        quote! {
            static LIBRARY: ::fatbin::__private::Library = ::fatbin::__private::Library::new(
                #package,
                &BUNDLE,
                ::core::include_bytes!(::core::env!("FATBIN_BUNDLE_CONTENTS")),
            );
            #register
        }
    });
    quote!({
        const BYTES: &[u8] = ::core::include_bytes!(::core::env!("FATBIN_BUNDLE"));

        // The section and the alignment are clang's, so that its tools find the bundle.
        #[repr(C, align(4096))]
        struct PageAligned([u8; 0]);
        #[used]
        #[unsafe(link_section = ".hip_fatbin")]
        static ALIGNMENT: PageAligned = PageAligned([]);
        #[unsafe(link_section = ".hip_fatbin")]
        static BUNDLE: [u8; BYTES.len()] = *BYTES.first_chunk().unwrap();
        #announcement

        ::fatbin::__private::embedded(#package, &BUNDLE)
    })
}
