//! Reads paths from tokens. A syntax tree would not show those inside macros.

use proc_macro2::{Delimiter, TokenTree};

/// Such as `["crate", "memory", "Buffer"]`. That of a glob ends with `"*"`.
pub type Segments = Vec<String>;

/// A path, and the name that it gets if it stands in a `use`.
pub struct NamedPath {
    pub segments: Segments,
    pub name: String,
}

pub fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

/// Takes one path from the front of `tokens`, or several if it has braces. Each gets `prefix` before it.
pub fn take_paths(tokens: &mut &[TokenTree], prefix: &[String]) -> Vec<NamedPath> {
    let mut segments = prefix.to_vec();
    while let [token, rest @ ..] = *tokens {
        match token {
            TokenTree::Group(list) if list.delimiter() == Delimiter::Brace => {
                *tokens = rest;
                let list: Vec<_> = list.stream().into_iter().collect();
                let entries = list.split(|token| is_mark(token, ','));
                let entries = entries.filter(|entry| !entry.is_empty());
                return entries
                    .flat_map(|mut entry| take_paths(&mut entry, &segments))
                    .collect();
            }
            TokenTree::Ident(word) if word == "self" && !segments.is_empty() => {}
            TokenTree::Ident(word) => segments.push(word.to_string()),
            _ if is_mark(token, '*') => segments.push("*".into()),
            _ => break,
        }
        *tokens = rest;
        match rest {
            [first, second, rest @ ..] if is_mark(first, ':') && is_mark(second, ':') => {
                *tokens = rest;
            }
            _ => break,
        }
    }
    let name = match *tokens {
        [TokenTree::Ident(word), TokenTree::Ident(name), ..] if word == "as" => name.to_string(),
        _ => segments.last().cloned().unwrap_or_default(),
    };
    vec![NamedPath { segments, name }]
}
