//! The modules of each crate import each other one way only.
//!
//! Modules are compared with their siblings, and each stands for all that is inside it. An import counts for the module
//! that defines the item, whichever re-exports it passes through.

mod modules;
mod paths;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use modules::Crate;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

fn crates_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates")
}

/// Each group of modules that reach each other, as the list of the imports within it.
fn circles_in(root_file: &Path) -> Vec<String> {
    let imports = Crate::read(root_file).imports_between_siblings();
    let mut graph = DiGraphMap::<_, _>::new();
    for ((importer, imported), example) in &imports {
        graph.add_edge(importer.as_str(), imported.as_str(), example);
    }
    let mut circles = Vec::new();
    for group in tarjan_scc(&graph) {
        let mut lines = String::new();
        for (importer, imported, example) in graph.all_edges() {
            if group.contains(&importer) && group.contains(&imported) {
                lines += &format!("  {importer} -> {imported}: {example}\n");
            }
        }
        if !lines.is_empty() {
            circles.push(lines);
        }
    }
    circles
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut report = String::new();
    for entry in fs::read_dir(crates_folder()).unwrap() {
        let entry = entry.unwrap();
        for circle in circles_in(&entry.path().join("src/lib.rs")) {
            report += &format!("a circle in {}:\n{circle}", entry.file_name().display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let ways_back = [
        "use crate::high::High;",
        "use super::{Renamed as Other, low};",
        "use crate::ByGlob;",
        "fn f() { assert!(crate::Renamed::IS_SET); }",
        "mod inner { on_host! { use super::super::high::*; } }",
    ];
    let folder = tempfile::tempdir().unwrap();
    let root_file = folder.path().join("lib.rs");
    let root = "
        mod high { use crate::low::Low; pub struct High; pub struct ByGlob; }
        mod low;
        pub use high::{High as Renamed, *};
    ";
    fs::write(&root_file, root).unwrap();
    let count_circles = |low: &str| {
        fs::write(folder.path().join("low.rs"), low).unwrap();
        circles_in(&root_file).len()
    };
    assert_eq!(count_circles("/// See [`crate::high`].\nstruct Low;"), 0);
    for way_back in ways_back {
        assert_eq!(count_circles(way_back), 1, "{way_back}");
    }
}

/// Its `lib.rs` lists the modules from the bottom up, with a paragraph for each layer.
#[test]
fn no_module_of_the_builder_imports_from_a_higher_layer() {
    let root_file = crates_folder().join("cargo-fatbin/src/lib.rs");
    let root = fs::read_to_string(&root_file).unwrap();
    let mut layer_of = BTreeMap::new();
    for (layer, paragraph) in root.split("\n\n").enumerate() {
        let declarations = paragraph
            .lines()
            .filter_map(|line| line.strip_prefix("mod "));
        for declaration in declarations {
            layer_of.insert(declaration.trim_end_matches(';'), layer);
        }
    }
    for ((importer, imported), example) in Crate::read(&root_file).imports_between_siblings() {
        let is_at_the_top = !importer.contains("::");
        if is_at_the_top {
            let is_downward = layer_of[imported.as_str()] <= layer_of[importer.as_str()];
            assert!(is_downward, "`{imported}` is above `{importer}`: {example}");
        }
    }
}
