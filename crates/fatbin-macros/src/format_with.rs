//! The inside of `println!`: lists a format's values, those that it captures too.
//!
//! It changes each name in the [format](https://doc.rust-lang.org/std/fmt/#syntax) to a position. rustc checks all
//! else, in `format_args!`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, LitStr, Result, Token};

/// What may stand just before the name of a width or a precision, apart from a zero.
const FLAGS: [char; 8] = [':', '<', '^', '>', '+', '-', '#', '.'];

/// `function, channel, ending, format, arguments..`
pub struct Input {
    function: Expr,
    channel: Expr,
    ending: LitStr,
    format: LitStr,
    arguments: Vec<Argument>,
}

struct Argument {
    name: Option<String>,
    value: TokenStream,
}

impl Parse for Input {
    fn parse(input: ParseStream) -> Result<Self> {
        let function = input.parse()?;
        input.parse::<Token![,]>()?;
        let channel = input.parse()?;
        input.parse::<Token![,]>()?;
        let ending = input.parse()?;
        input.parse::<Token![,]>()?;
        let format = input.parse()?;
        let mut arguments = Vec::new();
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
            arguments.extend(input.parse_terminated(Argument::parse, Token![,])?);
        }
        Ok(Self {
            function,
            channel,
            ending,
            format,
            arguments,
        })
    }
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut name = None;
        if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            name = Some(Ident::parse_any(input)?.unraw().to_string());
            input.parse::<Token![=]>()?;
        }
        let value: Expr = input.parse()?;
        let value = quote!(#value);
        Ok(Self { name, value })
    }
}

pub fn expand(input: Input) -> Result<TokenStream> {
    let Input {
        function, channel, ..
    } = input;
    let span = input.format.span();
    let given_count = input.arguments.len();
    let mut arguments = Arguments {
        list: input.arguments,
        span,
    };
    let mut format = arguments.without_names(&input.format.value())?;
    format += &input.ending.value();
    let format = LitStr::new(&format, span);
    let values: Vec<_> = arguments.list.iter().map(|one| &one.value).collect();
    let local = |position| format_ident!("value{position}", span = Span::mixed_site());
    let locals: Vec<_> = (0..values.len()).map(local).collect();
    // Such as `(value0, (value1, ()))`, which a trait can take apart whatever its length.
    let pairs = locals
        .iter()
        .rfold(quote!(()), |rest, local| quote!((#local, #rest)));
    // rustc gets the format as it was written, so that its errors are the usual ones.
    let original = &input.format;
    let given = arguments.list[..given_count].iter().zip(&locals);
    let given = given.map(|(argument, local)| match &argument.name {
        Some(name) => {
            let name = as_identifier(name, span);
            quote!(#name = *#local)
        }
        None => quote!(*#local),
    });
    let ending = input.ending;
    let out = Ident::new("out", Span::mixed_site());
    Ok(quote! {
        match (#(&(#values),)*) {
            (#(#locals,)*) => #function(#channel, (#format, #pairs), |#out| {
                #out.write_fmt(::core::format_args!(#original, #(#given),*))?;
                #out.write_str(#ending)
            }),
        }
    })
}

/// A format may say `{type}`, where code must say `r#type`.
fn as_identifier(name: &str, span: Span) -> Ident {
    let has_no_raw_form = matches!(name, "_" | "crate" | "self" | "Self" | "super");
    if has_no_raw_form {
        return Ident::new(name, span);
    }
    Ident::new_raw(name, span)
}

struct Arguments {
    list: Vec<Argument>,
    /// Of the format, where captured names are looked up.
    span: Span,
}

impl Arguments {
    /// What is not well formed stays as it is, for rustc to explain.
    fn without_names(&mut self, format: &str) -> Result<String> {
        let mut changed = String::new();
        let mut rest = format;
        while let Some(brace) = rest.find('{') {
            let is_escaped = rest[brace..].starts_with("{{");
            let brace_count = if is_escaped { 2 } else { 1 };
            let (text, after) = rest.split_at(brace + brace_count);
            changed += text;
            rest = after;
            if !is_escaped {
                rest = self.placeholder(rest, &mut changed)?;
            }
        }
        Ok(changed + rest)
    }

    /// Moves what comes before the closing brace from `text` to `changed`, and gives the rest.
    fn placeholder<'a>(&mut self, text: &'a str, changed: &mut String) -> Result<&'a str> {
        let name_end = text.find([':', '}']).unwrap_or(0);
        let (name, rest) = text.split_at(name_end);
        *changed += &self.position_of(name.trim_end());
        // The fill may be any letter, even a brace.
        let fill_end = match rest.char_indices().nth(2) {
            Some((at, '<' | '^' | '>')) if rest.starts_with(':') => at,
            _ => 0,
        };
        let (fill, rest) = rest.split_at(fill_end);
        *changed += fill;
        let spec_end = rest.find('}').unwrap_or(0);
        let (spec, rest) = rest.split_at(spec_end);
        if spec.trim_end().ends_with('p') {
            let advice = "a kernel cannot print with `{:p}`: print `pointer.addr()` with `{:#x}`";
            return Err(Error::new(self.span, advice));
        }
        for part in spec.split_inclusive('$') {
            let Some(before) = part.strip_suffix('$') else {
                *changed += part;
                break;
            };
            let word = before.rsplit(FLAGS).next().unwrap_or(before);
            let name = word.trim_start_matches(char::is_numeric);
            *changed += &before[..before.len() - name.len()];
            *changed += &self.position_of(name);
            changed.push('$');
        }
        Ok(rest)
    }

    /// Captures a name that no argument has. What is no name is given back.
    fn position_of(&mut self, name: &str) -> String {
        let Ok(word) = syn::parse::Parser::parse_str(Ident::parse_any, name) else {
            return name.to_owned();
        };
        let mut names = self.list.iter().map(|argument| argument.name.as_deref());
        if let Some(position) = names.position(|known| known == Some(name)) {
            return position.to_string();
        }
        let variable = as_identifier(&word.unraw().to_string(), self.span);
        self.list.push(Argument {
            name: Some(name.to_owned()),
            value: quote!(#variable),
        });
        (self.list.len() - 1).to_string()
    }
}
