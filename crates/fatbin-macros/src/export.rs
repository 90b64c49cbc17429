//! Has the code of one kernel, or one instance, compiled.
//!
//! On a GPU it exports the signature and a function that takes the arguments' words. From those two,
//! `fatbin-codegen` makes the entry point. On the host it describes the kernel to the run time.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Ident;

pub struct Export {
    /// The path of `fatbin_device`.
    pub device_crate: TokenStream,
    /// The type that implements `Entry`.
    pub entry: TokenStream,
    pub name: String,
    /// What the host's `static` is called.
    pub description: Ident,
    /// What `concat!` can take, and no other export of this name and module has.
    pub unique: TokenStream,
    /// The hash of the place that lists an instance, which goes into its signature. Zero for any other kernel.
    pub listing: TokenStream,
}

impl ToTokens for Export {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.for_gpu());
        tokens.extend(self.for_host());
    }
}

impl Export {
    /// The type and the value of the signature's `static`, with `=` between them.
    fn signature(&self) -> TokenStream {
        let Self {
            device_crate,
            entry,
            listing,
            ..
        } = self;
        let private = quote!(#device_crate::__private);
        quote! {
            [u8; #private::SIGNATURE_DIGITS + <#entry as #private::Entry>::SHAPE.words] =
                #private::signature::<#entry, _>(#listing)
        }
    }

    fn for_gpu(&self) -> TokenStream {
        let Self {
            device_crate,
            entry,
            name,
            unique,
            ..
        } = self;
        let signature = self.signature();
        // `prepare/link.rs` of `fatbin-codegen` takes this apart.
        let key = quote!(::core::module_path!(), "@", #unique, "@", #name);
        quote! {
            #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
            const _: () = {
                #[unsafe(export_name = ::core::concat!("fatbin_signature_", #key))]
                static __SIGNATURE: #signature;

                #[unsafe(export_name = ::core::concat!("fatbin_body_", #key))]
                unsafe extern "C" fn __enter(__words: *const u64) {
                    // SAFETY: the host has checked this kernel's signature, and passes its words.
                    unsafe { #device_crate::__private::enter::<#entry>(__words) }
                }
            };
        }
    }

    fn for_host(&self) -> TokenStream {
        let Self {
            device_crate,
            entry,
            name,
            description,
            ..
        } = self;
        let signature = self.signature();
        let private = quote!(#device_crate::__private);
        let register = before_main(quote!(#private::register(&#description)));
        quote! {
            #device_crate::__on_host! {
                #[allow(non_upper_case_globals)]
                static #description: #private::Kernel = {
                    static __SIGNATURE: #signature;
                    #private::Kernel::of::<#entry>(#name, ::core::module_path!(), &__SIGNATURE)
                };

                #register
            }
        }
    }
}

/// An item that makes the loader run `call` when the program or the library starts.
///
/// `inventory` and `linkme` give only a list to walk, and each launch of a generic kernel needs the map that these
/// calls fill. `ctor` does what this does, but would be one more dependency of every kernel crate.
pub fn before_main(call: TokenStream) -> TokenStream {
    quote! {
        const _: () = {
            #[used]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
            #[cfg_attr(not(any(windows, target_vendor = "apple")), unsafe(link_section = ".init_array"))]
            static REGISTER: extern "C" fn() = {
                extern "C" fn register() {
                    #call;
                }
                register
            };
        };
    }
}
