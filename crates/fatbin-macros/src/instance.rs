//! Expands one item of `instances!`.
//!
//! The host and the GPU are compiled apart, so a `TypeId` means nothing between them, and two types
//! can have one name and one layout. An instance is therefore known by the place that lists it: in
//! both builds, the same words in the same place are the same type.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Path, Result, Token, Type};

use crate::export::Export;
use crate::source_hash;

pub struct Instance {
    device_crate: Path,
    entry: Type,
}

impl Parse for Instance {
    fn parse(input: ParseStream) -> Result<Self> {
        let device_crate = input.parse()?;
        input.parse::<Token![,]>()?;
        Ok(Self {
            device_crate,
            entry: input.parse()?,
        })
    }
}

pub fn expand(instance: Instance) -> TokenStream {
    let device_crate = instance.device_crate.into_token_stream();
    let entry = instance.entry.into_token_stream();
    // A package's programs have the hash of its library, and may have its name too.
    let program = std::env::var("CARGO_BIN_NAME").unwrap_or_default();
    let (source, watched_files) = source_hash::of(&format!("{program} {entry}"));
    let unique = quote!(#source, ":", ::core::line!(), ":", ::core::column!());
    let place = quote!(::core::concat!(::core::module_path!(), "@", #unique));
    let check = quote!(<#entry as #device_crate::__private::Entry>::CHECK);
    let export = Export {
        name: short_name(entry.clone()),
        description: format_ident!("__FATBIN_INSTANCE"),
        unique,
        listing: quote!(#device_crate::__private::hash_of(#place)),
        device_crate,
        entry,
    };
    quote! {
        #watched_files
        const _: () = #check;
        const _: () = { #export };
    }
}

/// As it was written, with only the last word of each path.
fn short_name(tokens: TokenStream) -> String {
    let mut pieces = Vec::new();
    flatten(tokens, &mut pieces);
    let is_word = |piece: &str| piece.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let mut name = String::new();
    for (position, piece) in pieces.iter().enumerate() {
        let next = pieces.get(position + 1).map_or("", String::as_str);
        // In `name::<`, the colons are a piece each.
        let after_colons = pieces.get(position + 3).map_or("", String::as_str);
        let leads_a_path = is_word(piece) && next == ":" && after_colons != "<";
        let follows_an_owner = piece == ":" && name.ends_with(['>', ':']);
        if leads_a_path || (piece == ":" && !follows_an_owner) {
            continue;
        }
        if name.ends_with([',', ';']) || (is_word(&name) && is_word(piece)) {
            name.push(' ');
        }
        name += piece;
    }
    name
}

fn flatten(tokens: TokenStream, pieces: &mut Vec<String>) {
    for token in tokens {
        let TokenTree::Group(group) = token else {
            pieces.push(token.to_string());
            continue;
        };
        let [open, close] = match group.delimiter() {
            Delimiter::Parenthesis => [Some("("), Some(")")],
            Delimiter::Bracket => [Some("["), Some("]")],
            Delimiter::Brace => [Some("{"), Some("}")],
            Delimiter::None => [None, None],
        };
        pieces.extend(open.map(String::from));
        flatten(group.stream(), pieces);
        pieces.extend(close.map(String::from));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_paths_and_is_spaced_as_rustfmt_would() {
        for (written, name) in [
            ("fold < f32 , 256 >", "fold<f32, 256>"),
            ("::lib::fold::<crate::ops::Add>", "fold<Add>"),
            ("k<[a::B;4],Pair<(u8,-1)>>", "k<[B; 4], Pair<(u8, -1)>>"),
            ("k<<A as b::C>::D>", "k<<A as C>::D>"),
        ] {
            assert_eq!(short_name(written.parse().unwrap()), name);
        }
    }
}
