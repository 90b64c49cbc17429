use proc_macro2::TokenStream;
use quote::quote;

pub fn expand() -> TokenStream {
    if std::env::var_os("FATBIN_BUNDLE").is_none_or(|path| path.is_empty()) {
        return quote!({
            // Tells cargo to compile this again when the variable is set.
            const _: ::core::option::Option<&str> = ::core::option_env!("FATBIN_BUNDLE");
            ::fatbin::Kernels::none()
        });
    }
    if let Err(message) = crate::linked_features::check() {
        return quote!(::core::compile_error!(#message));
    }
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

        ::fatbin::__private::embedded(&BUNDLE)
    })
}
