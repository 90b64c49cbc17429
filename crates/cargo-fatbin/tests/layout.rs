//! The builder's modules import each other one way only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// For each module of one folder, the others of that folder that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

/// The text of a file, or of all files in a folder, without comments.
fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return entries(path).map(|entry| code_of(&entry)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split_inclusive('\n');
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect()
}

/// The names that follow `prefix`, alone or in braces.
fn names_after<'a>(prefix: &str, code: &'a str) -> impl Iterator<Item = &'a str> {
    let ends_a_name = |c: char| !c.is_alphanumeric() && c != '_';
    let paths = code
        .split(prefix)
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    let names: Vec<_> = paths
        .filter_map(|path| path.trim().split(ends_a_name).next())
        .collect();
    names.into_iter()
}

/// `prefix` is the path of `folder` as a module, such as `crate::verbs::`.
fn imports_in(folder: &Path, prefix: &str) -> Imports {
    let name_of = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let is_a_child = |path: &PathBuf| !["lib", "main", "mod"].contains(&name_of(path).as_str());
    let modules: Vec<_> = entries(folder).filter(is_a_child).collect();
    let siblings: BTreeSet<_> = modules.iter().map(|path| name_of(path)).collect();
    let mut imports = Imports::new();
    for module in &modules {
        let name = name_of(module);
        let own_file = if module.is_dir() {
            module.join("mod.rs")
        } else {
            module.clone()
        };
        let (all_code, own_code) = (code_of(module), code_of(&own_file));
        let named = names_after(prefix, &all_code).chain(names_after("super::", &own_code));
        let others = named.filter(|other| *other != name && siblings.contains(*other));
        imports.insert(name.clone(), others.map(String::from).collect());
    }
    imports
}

fn assert_no_circle(folder: &Path, prefix: &str) {
    // Take away the modules that import none of those left. What remains leads into a circle.
    let mut left = imports_in(folder, prefix);
    while let Some(lowest) = left.iter().find(|(_, imports)| imports.is_empty()) {
        let lowest = lowest.0.clone();
        left.remove(&lowest);
        for imports in left.values_mut() {
            imports.remove(&lowest);
        }
    }
    assert!(left.is_empty(), "a circle in {prefix}: {left:#?}");

    for child in entries(folder).filter(|path| path.is_dir()) {
        let name = child.file_name().unwrap().display();
        assert_no_circle(&child, &format!("{prefix}{name}::"));
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    assert_no_circle(&source_folder(), "crate::");
}

#[test]
fn no_module_imports_from_a_higher_layer() {
    let root = fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    let mut layer_of = BTreeMap::new();
    for (layer, paragraph) in root.split("\n\n").enumerate() {
        for name in names_after("\nmod ", paragraph) {
            layer_of.insert(name, layer);
        }
    }
    for (module, imports) in imports_in(&source_folder(), "crate::") {
        for import in imports {
            let is_downward = layer_of[import.as_str()] <= layer_of[module.as_str()];
            assert!(
                is_downward,
                "`{module}` imports `{import}`, which is above it"
            );
        }
    }
}
