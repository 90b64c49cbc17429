//! What stands in the parentheses of `#[kernel]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, LitInt, Result, Token, bracketed};

#[derive(Default)]
pub struct Options {
    /// `None` allows any block.
    blocks: Option<Blocks>,
    pub fuse_multiply_add: bool,
}

enum Blocks {
    AtMost(u32),
    /// One to three constants of any integer type, and their brackets.
    Exactly(Vec<Expr>, Span),
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            match name.to_string().as_str() {
                "block" => options.set_blocks(&name, parse_block(input)?)?,
                "max_block_threads" => options.set_blocks(&name, parse_limit(input)?)?,
                "fuse_multiply_add" => options.fuse_multiply_add = true,
                _ => {
                    let message =
                        "the options are `block`, `max_block_threads` and `fuse_multiply_add`";
                    return Err(Error::new(name.span(), message));
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}

fn parse_limit(input: ParseStream) -> Result<Blocks> {
    input.parse::<Token![=]>()?;
    let number: LitInt = input.parse()?;
    match number.base10_parse()? {
        // A launch that names no block gets up to 256 threads, and fewer would free no more registers.
        threads @ 256..=1024 => Ok(Blocks::AtMost(threads)),
        _ => Err(Error::new(number.span(), "give a number from 256 to 1024")),
    }
}

fn parse_block(input: ParseStream) -> Result<Blocks> {
    input.parse::<Token![=]>()?;
    let inside;
    let brackets = bracketed!(inside in input);
    let sides = Vec::from_iter(inside.parse_terminated(Expr::parse, Token![,])?);
    if !(1..=3).contains(&sides.len()) {
        let message = "give one to three sizes, such as `[256]` or `[16, 16]`";
        return Err(Error::new(brackets.span.join(), message));
    }
    Ok(Blocks::Exactly(sides, brackets.span.join()))
}

impl Options {
    fn set_blocks(&mut self, option: &Ident, blocks: Blocks) -> Result<()> {
        if self.blocks.is_some() {
            let message = "give `block` or `max_block_threads`, and only once";
            return Err(Error::new(option.span(), message));
        }
        self.blocks = Some(blocks);
        Ok(())
    }

    /// The constants of `Entry` whose defaults these options replace.
    pub fn constants(&self) -> TokenStream {
        match &self.blocks {
            None => TokenStream::new(),
            Some(Blocks::AtMost(threads)) => quote!(const MAX_BLOCK_THREADS: u32 = #threads;),
            Some(Blocks::Exactly(sides, _)) => {
                let axes = sides.len();
                quote! {
                    const BLOCK: ::core::option::Option<[u32; 3]> =
                        ::fatbin_device::__private::fixed_block(&[#((#sides) as i128),*]);
                    const AXES: usize = #axes;
                }
            }
        }
    }

    /// A constant `()` that fails to compile unless `entry`, a type, has a possible `block`.
    pub fn check_block(&self, entry: &TokenStream) -> Option<TokenStream> {
        let Some(Blocks::Exactly(_, brackets)) = self.blocks else {
            return None;
        };
        let is_possible = quote!(<#entry as ::fatbin_device::__private::Entry>::BLOCK.is_some());
        let message = "a block has 1 to 1024 threads, and at most 64 along z";
        Some(quote_spanned!(brackets=> ::core::assert!(#is_possible, #message)))
    }
}
