//! Expands `#[derive(Plain)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Result, parse_quote_spanned};

pub fn expand(mut item: DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let Data::Struct(data) = &item.data else {
        return Err(Error::new(
            name.span(),
            "only a struct can be `Plain`: pass an enum as a number",
        ));
    };
    if !item.attrs.iter().any(fixes_the_layout) {
        return Err(Error::new(
            name.span(),
            "add `#[repr(C)]`, so that the host and the GPU lay this struct out alike",
        ));
    }
    for field in &data.fields {
        let ty = &field.ty;
        item.generics
            .make_where_clause()
            .predicates
            .push(parse_quote_spanned!(ty.span()=> #ty: ::fatbin_device::Plain));
    }
    let fields = data.fields.members().zip(&data.fields);
    let fields = fields.map(|(member, field)| {
        let ty = &field.ty;
        quote! {
            .with_field::<#ty>(::core::stringify!(#member), ::core::mem::offset_of!(Self, #member))
        }
    });
    let layout = quote!(::fatbin_device::__private::Layout);
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    Ok(quote! {
        // SAFETY: `repr` fixes the layout, and the bounds make every field `Plain`.
        unsafe impl #generics ::fatbin_device::Plain for #name #arguments #bounds {
            const __LAYOUT: #layout = #layout::of::<Self>(::core::stringify!(#name)) #(#fields)*;
        }
    })
}

fn fixes_the_layout(attribute: &Attribute) -> bool {
    if !attribute.path().is_ident("repr") {
        return false;
    }
    let Ok(list) = attribute.meta.require_list() else {
        return false;
    };
    let mut words = list
        .tokens
        .clone()
        .into_iter()
        .map(|token| token.to_string());
    words.any(|word| word == "C" || word == "transparent")
}
