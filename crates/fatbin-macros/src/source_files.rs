//! Finds the files of a crate by reading it as rustc would, but with every `cfg` taken as true, so
//! that the host and each GPU find the same.
//!
//! The rules are those of <https://doc.rust-lang.org/reference/items/modules.html>. To find a file
//! too many does no harm.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::ext::IdentExt;

/// `roots`, their modules and what those include, in an order that depends on their text alone.
pub fn below(roots: &[PathBuf], package: &Path) -> Vec<PathBuf> {
    let mut search = Search {
        package,
        found: Vec::new(),
        seen: BTreeSet::new(),
    };
    for root in roots {
        search.read_code(root, folder_of(root));
    }
    search.found
}

struct Search<'a> {
    package: &'a Path,
    found: Vec<PathBuf>,
    /// Each file of code, with the folder of its modules if that exists.
    seen: BTreeSet<(PathBuf, Option<PathBuf>)>,
}

/// Where some tokens stand, which decides what the names in them start from.
#[derive(Clone, Copy)]
struct Place<'a> {
    of_includes: &'a Path,
    of_path_attributes: &'a Path,
    of_modules: &'a Path,
    is_in_a_macro_call: bool,
}

impl Search<'_> {
    fn add(&mut self, file: &Path) {
        if !self.found.iter().any(|known| known == file) {
            self.found.push(file.to_owned());
        }
    }

    fn read_data(&mut self, file: &Path) {
        if !file.is_file() {
            return;
        }
        let Ok(bytes) = fs::read(file) else {
            return;
        };
        if !may_be_gpu_code(&bytes) {
            self.add(file);
        }
    }

    fn read_code(&mut self, file: &Path, modules: &Path) {
        let Ok(real_file) = file.canonicalize() else {
            return;
        };
        // A module may name its own file, under some `cfg`.
        let is_new = self.seen.insert((real_file, modules.canonicalize().ok()));
        if !is_new {
            return;
        }
        let Ok(text) = fs::read_to_string(file) else {
            return;
        };
        self.add(file);
        let place = Place {
            of_includes: folder_of(file),
            of_path_attributes: folder_of(file),
            of_modules: modules,
            is_in_a_macro_call: false,
        };
        self.read_tokens(text.parse().unwrap_or_default(), place);
    }

    fn read_tokens(&mut self, tokens: TokenStream, place: Place) {
        use TokenTree::{Group, Ident, Punct};

        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        // From the attributes since the last module. Each `cfg_attr` can give another.
        let mut paths = Vec::new();
        while !rest.is_empty() {
            let tokens_read = match rest {
                [Ident(keyword), Ident(name), body, ..] if keyword == "mod" => {
                    let name = name.unraw().to_string();
                    match body {
                        Group(body) => self.read_inline_module(&name, &paths, body.stream(), place),
                        _ => self.read_module(&name, &paths, place),
                    }
                    paths.clear();
                    3
                }
                [Ident(name), Punct(bang), Group(input), ..] if bang.as_char() == '!' => {
                    self.read_macro_call(&name.to_string(), input.stream(), place);
                    3
                }
                // The macro may make a module of this name.
                [Ident(name), ..] if place.is_in_a_macro_call => {
                    self.read_module(&name.unraw().to_string(), &[], place);
                    1
                }
                [Group(group), ..] => {
                    if group.delimiter() == Delimiter::Bracket {
                        paths.extend(path_attributes(group.stream()));
                    }
                    self.read_tokens(group.stream(), place);
                    1
                }
                _ => 1,
            };
            rest = &rest[tokens_read..];
        }
    }

    fn read_module(&mut self, name: &str, paths: &[String], place: Place) {
        let folder = place.of_modules.join(name);
        self.read_code(&folder.with_extension("rs"), &folder);
        self.read_code(&folder.join("mod.rs"), &folder);
        for path in paths {
            let file = place.of_path_attributes.join(path);
            self.read_code(&file, folder_of(&file));
        }
    }

    fn read_inline_module(
        &mut self,
        name: &str,
        paths: &[String],
        body: TokenStream,
        place: Place,
    ) {
        let named = paths.iter().map(|path| place.of_path_attributes.join(path));
        for folder in named.chain([place.of_modules.join(name)]) {
            let inside = Place {
                of_path_attributes: &folder,
                of_modules: &folder,
                ..place
            };
            self.read_tokens(body.clone(), inside);
        }
    }

    fn read_macro_call(&mut self, name: &str, input: TokenStream, place: Place) {
        if !matches!(name, "include" | "include_bytes" | "include_str") {
            let inside = Place {
                is_in_a_macro_call: true,
                ..place
            };
            return self.read_tokens(input, inside);
        }
        let Some(path) = self.text_of(input) else {
            return;
        };
        let file = place.of_includes.join(path);
        if name == "include" {
            self.read_code(&file, folder_of(&file));
        } else {
            self.read_data(&file);
        }
    }

    /// The value of strings, `concat!` and `env!("CARGO_MANIFEST_DIR")`. A file in `OUT_DIR` is not
    /// followed, since a build script may write another for each target.
    fn text_of(&self, tokens: TokenStream) -> Option<String> {
        use TokenTree::{Group, Ident, Literal, Punct};

        let mut text = String::new();
        let mut is_a_variable = false;
        for token in tokens {
            match token {
                Literal(_) => text += &string_in(&token)?,
                Ident(name) => is_a_variable = name == "env",
                Group(input) if is_a_variable => {
                    if self.text_of(input.stream())? != "CARGO_MANIFEST_DIR" {
                        return None;
                    }
                    text += self.package.to_str()?;
                }
                Group(input) => text += &self.text_of(input.stream())?,
                Punct(_) => {}
            }
        }
        Some(text)
    }
}

/// A crate may include its own bundle or object, or an empty file until that is built. Its hash is
/// in that code, so it cannot depend on it.
fn may_be_gpu_code(bytes: &[u8]) -> bool {
    const SIGNATURE: &[u8] = b"fatbin_signature_";
    let is_a_compressed_bundle = bytes.starts_with(b"CCOB");
    let mut windows = bytes.windows(SIGNATURE.len());
    bytes.is_empty() || is_a_compressed_bundle || windows.any(|window| window == SIGNATURE)
}

/// The value of each `path = "…"`, at any depth.
fn path_attributes(tokens: TokenStream) -> Vec<String> {
    let tokens = Vec::from_iter(tokens);
    let mut paths = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Ident(name) if name == "path" => {
                paths.extend(tokens.get(position + 2).and_then(string_in));
            }
            TokenTree::Group(group) => paths.extend(path_attributes(group.stream())),
            _ => {}
        }
    }
    paths
}

fn string_in(token: &TokenTree) -> Option<String> {
    let literal: syn::LitStr = syn::parse2(token.clone().into()).ok()?;
    Some(literal.value())
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

#[test]
fn every_way_to_name_a_file_is_followed() {
    let root = r#"
        mod plain;pub(crate) mod r#type ;
        #[cfg(any())] mod inline { mod nested; #[path = "renamed.rs"] mod other; }
        #[cfg_attr(unix, path = "unix.rs")] #[cfg_attr(not(unix), path = "../else.rs")] pub mod os;
        #[path = "moved"] mod folder { mod inner; }
        cfg_if! { if #[cfg(unix)] { mod chosen; } }
        declare_modules!(by_macro);
        fn body() { let _ = include_bytes!("data.bin"); }
        include!(concat!(env!("CARGO_MANIFEST_DIR"), "/shared/", "included.rs"));
        include!(concat!(env!("OUT_DIR"), "unused.rs"));
        #[path = "./lib.rs"] mod itself;
        const OWN_CODE: [&[u8]; 2] = [include_bytes!("own.hipfb"), include_bytes!("own.ptx")];
        // mod unused;
    "#;
    let sources = [
        ("src/lib.rs", root),
        ("src/plain.rs", "mod child; #[path = \"beside.rs\"] mod a;"),
        ("src/plain/child.rs", ""),
        ("src/beside.rs", "mod sibling;"),
        ("src/sibling.rs", ""),
        ("src/type/mod.rs", "\" cannot be read as tokens"),
        ("src/inline/nested.rs", ""),
        ("src/inline/renamed.rs", ""),
        ("src/unix.rs", ""),
        ("src/../else.rs", ""),
        ("src/moved/inner.rs", ""),
        ("src/chosen.rs", ""),
        ("src/by_macro.rs", ""),
        ("src/data.bin", "mod unused;"),
        ("shared/included.rs", "mod near;"),
        ("shared/near.rs", ""),
    ];
    let others = [
        ("src/unused.rs", ""),
        ("src/own.hipfb", "CCOB"),
        ("src/own.ptx", ".global .b8 fatbin_signature_fill[42];"),
    ];
    let package = tempfile::tempdir().unwrap();
    for (name, text) in sources.into_iter().chain(others) {
        let file = package.path().join(name);
        fs::create_dir_all(folder_of(&file)).unwrap();
        fs::write(file, text).unwrap();
    }
    let expected = sources.map(|(name, _)| package.path().join(name));
    assert_eq!(below(&expected[..1], package.path()), expected);
}
