//! Expands `#[kernel]` into the body, a type that implements `Entry` for it, and the launch function.
//!
//! That type is the kernel's *marker*. A kernel that is not generic is exported at once. For one that is,
//! `instances!` does that.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Error, Ident, ItemFn, Result, ReturnType, Signature, Visibility, parse_quote,
};

use crate::export::Export;
use crate::options::Options;
use crate::parameter::Parameter;
use crate::source_hash;

struct Kernel {
    options: Options,
    docs: Vec<Attribute>,
    vis: Visibility,
    sig: Signature,
    parameters: Vec<Parameter>,
    /// A hash of the function and of its crate.
    source: u64,
}

pub fn expand(options: Options, function: ItemFn) -> Result<TokenStream> {
    check(&function.sig)?;
    let parameters = Parameter::all_of(&function.sig)?;
    let (source, watched_files) = source_hash::of(&function.to_token_stream().to_string());
    let is_doc = |attribute: &Attribute| attribute.path().is_ident("doc");
    let (docs, attrs): (Vec<_>, Vec<_>) = function.attrs.into_iter().partition(is_doc);
    let kernel = Kernel {
        options,
        docs,
        vis: function.vis,
        sig: function.sig,
        parameters,
        source,
    };

    let body = Signature {
        ident: kernel.body(),
        ..kernel.sig.clone()
    };
    let block = function.block;
    let lifetime_checks = kernel.parameters.iter().map(Parameter::check_lifetime);
    let entry = kernel.entry();
    let export = (!kernel.is_generic()).then(|| kernel.export());
    let launch_function = kernel.launch_function();
    Ok(quote! {
        #watched_files
        #(#lifetime_checks)*

        #(#attrs)*
        #[inline(always)]
        #[allow(clippy::too_many_arguments)]
        #body #block

        #entry
        #export
        #launch_function
    })
}

impl Kernel {
    fn is_generic(&self) -> bool {
        !self.sig.generics.params.is_empty()
    }

    fn name(&self) -> String {
        self.sig.ident.unraw().to_string()
    }

    /// Where the author's function goes.
    fn body(&self) -> Ident {
        format_ident!("__fatbin_{}", self.name())
    }

    /// The `static` that describes a kernel that is not generic.
    fn description(&self) -> Ident {
        format_ident!("__FATBIN_{}", self.name())
    }

    /// The type that implements `Entry`. That of a generic kernel has the kernel's own name, so that
    /// every `use` of the one brings the other, and `instances!` finds it under the same path.
    fn marker(&self) -> Ident {
        if self.is_generic() {
            self.sig.ident.clone()
        } else {
            format_ident!("__Fatbin_{}", self.name())
        }
    }

    fn marker_definition(&self) -> TokenStream {
        let marker = self.marker();
        let vis = &self.vis;
        let generics = &self.sig.generics;
        if !self.is_generic() {
            return quote!(#[allow(non_camel_case_types)] struct #marker;);
        }
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let where_clause = &generics.where_clause;
        // With braces, it leaves the name free for a function.
        quote! {
            #[doc(hidden)]
            #[allow(non_camel_case_types, missing_debug_implementations)]
            #vis struct #marker #generics #where_clause {
                _types: ::core::marker::PhantomData<(#(fn(&#types),)*)>,
            }
        }
    }

    fn entry(&self) -> TokenStream {
        let private = quote!(::fatbin_device::__private);
        let marker = self.marker();
        let body = self.body();
        let source = self.source;
        let definition = self.marker_definition();
        let (generics, arguments, where_clause) = self.sig.generics.split_for_impl();
        let turbofish = arguments.as_turbofish();
        let as_parameter = Vec::from_iter(self.parameters.iter().map(Parameter::as_trait));
        let position = 0..self.parameters.len();
        let constants = self.options.constants();
        let check = self.options.check_block(&quote!(Self));
        let check = check.filter(|_| self.is_generic()).into_iter();
        let fuses = self.options.fuse_multiply_add;
        let allow_fusing = fuses.then(|| quote!(#private::fuse_multiply_add();));
        quote! {
            #definition

            impl #generics #private::Entry for #marker #arguments #where_clause {
                const SOURCE: u64 = #source;
                const PARAMETERS: &'static [#private::Shape] = &[#(#as_parameter::SHAPE),*];
                #constants
                #(const CHECK: () = #check;)*

                #[inline(always)]
                unsafe fn run(__words: *const u64, __thread: ::fatbin_device::Thread<'_>) {
                    #allow_fusing
                    // SAFETY: each parameter is unpacked from where the launch function packed it.
                    unsafe {
                        #body #turbofish(#({
                            let start = const { #private::Shape::first(Self::PARAMETERS, #position) };
                            #as_parameter::unpack(__words.add(start.words), start.shared_bytes, __thread)
                        }),*)
                    }
                }
            }
        }
    }

    fn export(&self) -> TokenStream {
        let entry = self.marker().into_token_stream();
        let check = self.options.check_block(&entry).into_iter();
        let export = Export {
            device_crate: quote!(::fatbin_device),
            entry,
            name: self.name(),
            description: self.description(),
            unique: self.source.to_token_stream(),
            listing: quote!(0),
        };
        quote! {
            #(const _: () = #check;)*
            #export
        }
    }

    fn launch_function(&self) -> TokenStream {
        let private = quote!(::fatbin_device::__private);
        let Self { docs, vis, .. } = self;
        let ident = &self.sig.ident;
        let unsafety = &self.sig.safety;
        let (_, arguments, _) = self.sig.generics.split_for_impl();
        let start = if self.is_generic() {
            quote!(#private::Packed::for_instance::<#ident #arguments>())
        } else {
            let description = self.description();
            quote!(#private::Packed::new(&#description))
        };

        let mut generics = self.sig.generics.clone();
        generics.params.insert(0, parse_quote!('call));
        // An instance is found by its `TypeId`.
        for parameter in self.sig.generics.type_params() {
            let ty = &parameter.ident;
            let bounds = generics.make_where_clause();
            bounds.predicates.push(parse_quote!(#ty: 'static));
        }
        let where_clause = &generics.where_clause;

        let host_parameters = self.parameters.iter().filter_map(Parameter::on_host);
        let as_parameter = self.parameters.iter().map(Parameter::as_trait);
        let host_arguments = self.parameters.iter().map(Parameter::host_argument);
        let packed = Ident::new("packed", Span::mixed_site());
        quote! {
            ::fatbin_device::__on_host! {
                #(#docs)*
                #[inline]
                #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
                #vis #unsafety fn #ident #generics(#(#host_parameters),*) -> ::fatbin_device::Call<'call>
                #where_clause
                {
                    let mut #packed = #start;
                    #(#as_parameter::pack(#host_arguments, &mut #packed);)*
                    // SAFETY: each of the kernel's parameters has been packed once, in order, by its own type.
                    unsafe { #packed.into_call() }
                }
            }

            #(#docs)*
            #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
            #vis fn #ident(_: #private::OnlyTheHostCanLaunchAKernel) {}

            // Uses it, since a crate may forbid `allow(dead_code)`.
            #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
            const _: fn(#private::OnlyTheHostCanLaunchAKernel) = #ident;
        }
    }
}

fn check(signature: &Signature) -> Result<()> {
    let refuse = |tokens: &dyn ToTokens, message| Err(Error::new_spanned(tokens, message));
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return refuse(
            lifetime,
            "a kernel is generic only over types and constants: leave this lifetime out",
        );
    }
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(
            ty,
            "a kernel returns nothing: write the result to an `Output<T>` parameter",
        );
    }
    if signature.asyncness.is_some() || signature.constness.is_some() || signature.abi.is_some() {
        return refuse(signature, "a kernel cannot be `async`, `const` or `extern`");
    }
    let name = signature.ident.unraw().to_string();
    if !name.is_ascii() || name.starts_with("fatbin_") {
        return refuse(
            &signature.ident,
            "a kernel's name is ASCII and does not begin with `fatbin_`",
        );
    }
    Ok(())
}
