//! Expands `#[kernel]` into the body, its signature and, on the host, its launch function.
//!
//! On a GPU it exports the signature and a function that takes the arguments' words. From those two,
//! `fatbin-codegen` makes the entry point.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Ident, ItemFn, LitInt, Pat, Result, ReturnType, Signature, Token, Type};

struct Parameter {
    /// What the launch function calls it; `None` if the host passes nothing.
    name: Option<Ident>,
    ty: Type,
    /// `<T as Parameter>`, spanned so that errors point at the type.
    as_parameter: TokenStream,
}

/// What stands in the attribute's parentheses.
pub struct Options {
    max_block_threads: u32,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.is_empty() {
            return Ok(Self {
                max_block_threads: 1024,
            });
        }
        let (name, _, number): (Ident, Token![=], LitInt) =
            (input.parse()?, input.parse()?, input.parse()?);
        match number.base10_parse()? {
            _ if name != "max_block_threads" => Err(Error::new(
                name.span(),
                "the only option is `max_block_threads`",
            )),
            // A launch that names no block gets up to 256 threads, and fewer would free no more registers.
            max_block_threads @ 256..=1024 => Ok(Self { max_block_threads }),
            _ => Err(Error::new(number.span(), "give a number from 256 to 1024")),
        }
    }
}

pub fn expand(Options { max_block_threads }: Options, function: ItemFn) -> Result<TokenStream> {
    check(&function.sig)?;
    let parameters = function
        .sig
        .inputs
        .iter()
        .enumerate()
        .map(parameter)
        .collect::<Result<Vec<_>>>()?;
    let (source, watched_files) = crate::source_hash::of(&function.to_token_stream().to_string());

    let ItemFn {
        attrs,
        vis,
        sig,
        block,
        ..
    } = function;
    let (docs, attrs): (Vec<_>, Vec<_>) = attrs
        .into_iter()
        .partition(|attribute| attribute.path().is_ident("doc"));
    let (ident, unsafety) = (&sig.ident, &sig.safety);
    let name = ident.unraw().to_string();
    let symbol = format!("fatbin_signature_{name}");
    let body_symbol = format!("fatbin_body_{name}");
    let description = format_ident!("__FATBIN_{name}");
    let body = Signature {
        ident: format_ident!("__fatbin_{name}"),
        ..sig.clone()
    };
    let body_name = &body.ident;

    let private = quote!(::fatbin_device::__private);
    let count = parameters.len();
    let as_parameter: Vec<_> = parameters
        .iter()
        .map(|parameter| &parameter.as_parameter)
        .collect();
    let position = 0..count;
    let packed = Ident::new("packed", Span::mixed_site());
    let host_parameters = parameters.iter().filter_map(
        |Parameter {
             name,
             as_parameter,
             ty,
         }| {
            name.as_ref()
                .map(|name| quote_spanned!(ty.span()=> #name: #as_parameter::OnHost<'call>))
        },
    );
    let host_arguments = parameters.iter().map(|parameter| {
        parameter
            .name
            .as_ref()
            .map_or(quote!(()), |name| quote!(#name))
    });

    let shapes = format_ident!("__FATBIN_SHAPES_{name}");
    let signature = format_ident!("__FATBIN_SIGNATURE_{name}");
    let marker = format_ident!("__Fatbin_{name}");
    let total = quote!(#private::Shape::first(&#shapes, #count));

    Ok(quote! {
        #watched_files

        #(#attrs)*
        #[inline(always)]
        #[allow(clippy::too_many_arguments)]
        #body #block

        #[allow(non_upper_case_globals)]
        const #shapes: [#private::Shape; #count] = [#(#as_parameter::SHAPE),*];

        #[allow(non_upper_case_globals)]
        #[cfg_attr(any(target_arch = "amdgpu", target_arch = "nvptx64"), unsafe(export_name = #symbol))]
        static #signature: [u8; #private::SIGNATURE_DIGITS + #total.words] =
            #private::signature(#source, #max_block_threads, &#shapes);

        #[allow(non_camel_case_types)]
        struct #marker;

        impl #private::Entry for #marker {
            const COOPERATES: bool = #total.shared_bytes > 0;

            #[inline(always)]
            unsafe fn run(__words: *const u64, __thread: ::fatbin_device::Thread<'_>) {
                // SAFETY: each parameter is unpacked from where the launch function packed it.
                unsafe {
                    #body_name(#({
                        let start = const { #private::Shape::first(&#shapes, #position) };
                        #as_parameter::unpack(__words.add(start.words), start.shared_bytes, __thread)
                    }),*)
                }
            }
        }

        #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
        const _: () = {
            #[unsafe(export_name = #body_symbol)]
            unsafe extern "C" fn enter(__words: *const u64) {
                // SAFETY: the host has checked this kernel's signature, and passes its words.
                unsafe { #private::enter::<#marker>(__words) }
            }
        };

        ::fatbin_device::__on_host! {
            // Runs before `main`. Other systems check a kernel only at its first launch.
            #[cfg(target_os = "linux")]
            const _: () = {
                #[used]
                #[unsafe(link_section = ".init_array")]
                static REGISTER: extern "C" fn() = {
                    extern "C" fn register() {
                        #private::register(&#description);
                    }
                    register
                };
            };

            #[allow(non_upper_case_globals)]
            static #description: #private::Kernel = #private::Kernel {
                name: #name,
                signature: &#signature,
                shared_bytes: #total.shared_bytes,
                max_block_threads: #max_block_threads,
                run_blocks: #private::run_blocks::<#marker>,
            };

            #(#docs)*
            #[inline]
            #[allow(clippy::too_many_arguments)]
            #vis #unsafety fn #ident<'call>(#(#host_parameters),*) -> ::fatbin_device::Call<'call> {
                let mut #packed = #private::Packed::new(&#description);
                #(#as_parameter::pack(#host_arguments, &mut #packed);)*
                // SAFETY: every parameter was packed above, in order.
                unsafe { #packed.into_call() }
            }
        }
    })
}

fn check(signature: &Signature) -> Result<()> {
    let refuse = |tokens: &dyn ToTokens, message| Err(Error::new_spanned(tokens, message));
    if !signature.generics.params.is_empty() {
        return refuse(
            &signature.generics,
            "a kernel cannot be generic: call a generic function from one kernel per type",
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

fn parameter((position, input): (usize, &FnArg)) -> Result<Parameter> {
    let FnArg::Typed(input) = input else {
        return Err(Error::new_spanned(
            input,
            "a kernel cannot be a method: make it a free function",
        ));
    };
    let ty = (*input.ty).clone();
    let name = match &*input.pat {
        _ if is_supplied_by_the_device(&ty) => None,
        Pat::Ident(pattern) => Some(pattern.ident.clone()),
        _ => Some(format_ident!("argument_{position}")),
    };
    let as_parameter = quote_spanned!(ty.span()=> <#ty as ::fatbin_device::__private::Parameter>);
    Ok(Parameter {
        name,
        ty,
        as_parameter,
    })
}

/// Goes by name. Another type of these names fails to compile, and an alias makes the host pass `()`.
fn is_supplied_by_the_device(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_supplied_by_the_device(&group.elem),
        Type::Path(ty) => ty
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == "Thread" || last.ident == "Shared"),
        _ => false,
    }
}
