//! Identifies the version of the crate being compiled, alike for the host and for every GPU.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;

/// Read once per crate, not once per kernel.
static CRATE_HASHES: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());

/// A hash of `kernel`, the crate's name and version and its modules, and items that make cargo watch those.
pub fn of(kernel: &str) -> (u64, TokenStream) {
    let source = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("src");
    let mut files = Vec::new();
    let mut hashes = CRATE_HASHES
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    let crate_hash = *hashes.entry(source.clone()).or_insert_with(|| {
        let mut hasher = DefaultHasher::new();
        (
            env::var_os("CARGO_PKG_NAME"),
            env::var_os("CARGO_PKG_VERSION"),
        )
            .hash(&mut hasher);
        hash_module(&source.join("lib.rs"), &source, &mut hasher, &mut files);
        hasher.finish()
    });
    let mut hasher = DefaultHasher::new();
    (crate_hash, kernel).hash(&mut hasher);
    (
        hasher.finish(),
        quote!(#(const _: &[u8] = ::core::include_bytes!(#files);)*),
    )
}

/// Follows `mod name;` whatever its `cfg`, so that every target sees the same files.
fn hash_module(file: &Path, children: &Path, hasher: &mut DefaultHasher, files: &mut Vec<String>) {
    let Ok(text) = fs::read_to_string(file) else {
        return;
    };
    files.extend(file.to_str().map(String::from));
    let words: Vec<&str> = text.split_whitespace().collect();
    words.hash(hasher);
    for pair in words.windows(2) {
        if let ("mod", Some(name)) = (pair[0], pair[1].strip_suffix(';'))
            && syn::parse_str::<syn::Ident>(name).is_ok()
        {
            let folder = children.join(name);
            hash_module(&folder.with_extension("rs"), &folder, hasher, files);
            hash_module(&folder.join("mod.rs"), &folder, hasher, files);
        }
    }
}
