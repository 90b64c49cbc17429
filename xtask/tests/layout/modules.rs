//! A crate's modules, under every `cfg` at once, and where the paths in them lead.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::TokenStream;
use proc_macro2::TokenTree::{Group, Ident};

use crate::paths::{NamedPath, Segments, is_mark, take_paths};

/// The keywords that the name of a new item follows.
const DEFINING_WORDS: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];

#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    uses: Vec<NamedPath>,
    /// Those in its `use` items too.
    paths: Vec<Segments>,
}

/// Its modules by their paths, of which the root's is empty.
#[derive(Default)]
pub struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    pub fn read(root_file: &Path) -> Self {
        let mut modules = Self::default();
        modules.scan(&[], tokens_of(root_file), root_file.parent().unwrap());
        modules
    }

    /// For each module and each sibling that it imports from, an example of such an import.
    pub fn imports_between_siblings(&self) -> BTreeMap<(String, String), String> {
        let mut imports = BTreeMap::new();
        for (importer, module) in &self.0 {
            for path in &module.paths {
                for home in self.homes_of(importer, path) {
                    let differs = |(ours, theirs)| ours != theirs;
                    let Some(fork) = importer.iter().zip(&home).position(differs) else {
                        continue;
                    };
                    let siblings = (importer[..=fork].join("::"), home[..=fork].join("::"));
                    let example = format!("`{}` in {}", path.join("::"), importer.join("::"));
                    imports.entry(siblings).or_insert(example);
                }
            }
        }
        imports
    }

    /// Adds what `tokens` say to the module `at`, the files of whose children are in `folder`.
    fn scan(&mut self, at: &[String], tokens: TokenStream, folder: &Path) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut tokens = tokens.as_slice();
        // What the `path` attributes before the next `mod` say.
        let mut named_files = Vec::new();
        self.0.entry(at.to_vec()).or_default();
        loop {
            let module = self.0.get_mut(at).unwrap();
            match tokens {
                [] => return,
                [hash, Group(attribute), rest @ ..] if is_mark(hash, '#') => {
                    named_files.extend(file_named_in(attribute));
                    tokens = rest;
                }
                [Ident(word), Ident(name), body, rest @ ..] if word == "mod" => {
                    let name = name.to_string();
                    if let Group(inline) = body {
                        self.scan(&child_of(at, &name), inline.stream(), &folder.join(&name));
                    } else if named_files.is_empty() {
                        self.scan_file(at, &name, folder, &usual_file(folder, &name));
                    }
                    for file in named_files.drain(..) {
                        self.scan_file(at, &name, folder, &file);
                    }
                    tokens = rest;
                }
                [Ident(word), rest @ ..] if word == "use" => {
                    tokens = rest;
                    for path in take_paths(&mut tokens, &[]) {
                        module.paths.push(path.segments.clone());
                        module.uses.push(path);
                    }
                }
                [Ident(_), first, second, ..] if is_mark(first, ':') && is_mark(second, ':') => {
                    for path in take_paths(&mut tokens, &[]) {
                        module.paths.push(path.segments);
                    }
                }
                [token, rest @ ..] => {
                    match (token, rest.first()) {
                        (Group(group), _) => self.scan(at, group.stream(), folder),
                        (Ident(word), Some(Ident(name))) if is_defining(word) => {
                            module.defined.insert(name.to_string());
                        }
                        _ => {}
                    }
                    tokens = rest;
                }
            }
        }
    }

    /// Adds a child of `parent`. Several files may have one `name` under different `cfg`s, so each is known by its own.
    fn scan_file(&mut self, parent: &[String], name: &str, folder: &Path, file: &str) {
        let own_name = file.trim_end_matches("/mod.rs").trim_end_matches(".rs");
        if own_name != name {
            self.0.get_mut(parent).unwrap().uses.push(NamedPath {
                segments: vec![own_name.into()],
                name: name.into(),
            });
        }
        let tokens = tokens_of(&folder.join(file));
        self.scan(&child_of(parent, own_name), tokens, &folder.join(own_name));
    }

    /// The module that defines what `path` names in the module `at`, or several if `cfg` chooses. For another crate's
    /// item, it is the module that brings it in.
    fn homes_of(&self, at: &[String], path: &[String]) -> Vec<Segments> {
        let [first, rest @ ..] = path else {
            return vec![at.to_vec()];
        };
        let child = child_of(at, first);
        match first.as_str() {
            "crate" => return self.homes_of(&[], rest),
            "super" => return self.homes_of(&at[..at.len() - 1], rest),
            "self" | "*" => return self.homes_of(at, rest),
            _ if self.0.contains_key(&child) => return self.homes_of(&child, rest),
            _ => {}
        }
        let mut homes = Vec::new();
        for NamedPath { segments, name } in &self.0[at].uses {
            // `use anyhow::anyhow` would lead back to itself.
            if name == first && segments.first() != Some(first) {
                homes.extend(self.homes_of(at, &[segments, rest].concat()));
            }
        }
        // A glob's own path is not looked for in the globs, or the search would not end.
        let is_a_glob = path.ends_with(&["*".into()]);
        if !is_a_glob && !self.has_name(at, first) {
            let globs = self.0[at].uses.iter().filter(|path| path.name == "*");
            for source in globs.flat_map(|glob| self.homes_of(at, &glob.segments)) {
                if self.has_name(&source, first) {
                    homes.extend(self.homes_of(&source, path));
                }
            }
        }
        if homes.is_empty() {
            homes.push(at.to_vec());
        }
        homes
    }

    /// Whether the module `at` has `name` without a glob.
    fn has_name(&self, at: &[String], name: &str) -> bool {
        let module = &self.0[at];
        let is_imported = module.uses.iter().any(|path| path.name == name);
        is_imported || module.defined.contains(name) || self.0.contains_key(&child_of(at, name))
    }
}

fn child_of(parent: &[String], name: &str) -> Segments {
    [parent, &[name.into()]].concat()
}

fn usual_file(folder: &Path, module: &str) -> String {
    let in_own_folder = format!("{module}/mod.rs");
    if folder.join(&in_own_folder).exists() {
        return in_own_folder;
    }
    format!("{module}.rs")
}

/// The file of `#[path = ".."]`, also inside a `cfg_attr`.
fn file_named_in(attribute: &proc_macro2::Group) -> Option<String> {
    let text = attribute.to_string();
    let (_, rest) = text.split_once("path = \"")?;
    let (file, _) = rest.split_once('"')?;
    Some(file.into())
}

fn is_defining(word: &proc_macro2::Ident) -> bool {
    DEFINING_WORDS.iter().any(|defining| word == defining)
}

fn tokens_of(file: &Path) -> TokenStream {
    let text = fs::read_to_string(file);
    let text = text.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    text.parse().unwrap()
}
