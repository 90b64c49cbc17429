//! Identifies the version of the crate being compiled, alike for the host and for every GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;

use crate::{rustc_arguments, source_files};

/// In a build for a GPU, the features that libraries of kernels have in the host, such as
/// `one@1.0.0=a,b two@0.1.0=`. The GPU lacks those that do not compile for it, and yet must agree.
const HOST_FEATURES: &str = "FATBIN_HOST_FEATURES";

/// Read once per crate, not once per kernel.
static CRATE_HASHES: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());

/// A hash of `kernel` and of its crate's name, version, features and files, and items that make
/// cargo watch those.
pub fn of(kernel: &str) -> (u64, TokenStream) {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let mut watchers = TokenStream::new();
    let mut hashes = CRATE_HASHES
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    let crate_hash = *hashes.entry(package.clone()).or_insert_with(|| {
        let files = source_files::below(&roots(&package), &package);
        watchers = watch(&files);
        hash_crate(&files)
    });
    let mut hasher = DefaultHasher::new();
    (crate_hash, kernel).hash(&mut hasher);
    (hasher.finish(), watchers)
}

fn roots(package: &Path) -> [PathBuf; 2] {
    // The GPUs get the library, even of a module that a program of the package declares again.
    let is_the_library = env::var_os("CARGO_BIN_NAME").is_none();
    let library = rustc_arguments::crate_root()
        .filter(|_| is_the_library)
        .unwrap_or(package.join("src/lib.rs"));
    [library, package.join("build.rs")]
}

fn hash_crate(files: &[PathBuf]) -> u64 {
    let name = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let version = env::var("CARGO_PKG_VERSION").unwrap_or_default();
    let package = format!("{name}@{version}");

    let mut features = features_in_host(&package).unwrap_or_else(own_features);
    // `default` only stands for other features.
    features.retain(|feature| feature != "default" && !is_like_std(feature));

    let mut hasher = DefaultHasher::new();
    (package, features).hash(&mut hasher);
    for file in files {
        fs::read(file).ok().hash(&mut hasher);
    }
    hasher.finish()
}

fn features_in_host(package: &str) -> Option<BTreeSet<String>> {
    let listed = env::var(HOST_FEATURES).ok()?;
    let mut entries = listed.split(' ').filter_map(|entry| entry.split_once('='));
    let (_, features) = entries.find(|(name, _)| *name == package)?;
    Some(features.split_terminator(',').map(String::from).collect())
}

fn own_features() -> BTreeSet<String> {
    let options = rustc_arguments::values_of("--cfg");
    let quoted = options
        .iter()
        .filter_map(|option| option.strip_prefix("feature="));
    quoted.map(|name| name.trim_matches('"').into()).collect()
}

/// The builder's rule for a feature that is for hosts alone, and so leaves GPU code as it is.
fn is_like_std(feature: &str) -> bool {
    let has = |word| feature.split(['-', '_']).any(|part| part == word);
    (has("std") || has("alloc")) && !has("no")
}

/// rustc itself reads, and so tells cargo of, only the files that its own `cfg` selects.
fn watch(files: &[PathBuf]) -> TokenStream {
    let files = files.iter().filter_map(|file| file.to_str());
    quote! {
        const _: ::core::option::Option<&str> = ::core::option_env!(#HOST_FEATURES);
        #(const _: &[u8] = ::core::include_bytes!(#files);)*
    }
}
