//! The code in the README and in `docs/` is code that other tests compile or run.

use std::fs;

use crate::support::*;

/// The files that each page quotes. Name only one that a test compiles: a documentation example must not be `ignore`.
const SOURCES: [(&str, &[&str]); 6] = [
    ("README.md", &["examples/square/src/lib.rs"]),
    (
        "docs/guide.md",
        &[
            // `libraries.rs` builds and runs these.
            "examples/smooth/Cargo.toml",
            "examples/smooth/build.rs",
            "examples/smooth/src/lib.rs",
            "examples/smooth/targets.toml",
            "examples/no-kernels/src/main.rs",
            // `python.rs` builds and runs these.
            "crates/cargo-fatbin/templates/python/cpu.rs",
            "crates/cargo-fatbin/templates/python/gpu.rs",
        ],
    ),
    ("docs/building.md", &["examples/smooth/build.rs"]),
    (
        "docs/kernels.md",
        &[
            "crates/fatbin-device/src/parameters/shared.rs",
            "crates/fatbin-device/src/parameters/wave/mod.rs",
            "crates/fatbin-primitives/src/lib.rs",
        ],
    ),
    (
        "docs/ranks.md",
        &[
            "crates/fatbin/src/memory/peer.rs",
            "crates/fatbin-mpi/src/lib.rs",
        ],
    ),
    ("docs/streams.md", &["crates/fatbin/src/graph/mod.rs"]),
];

fn read(file: &str) -> String {
    fs::read_to_string(root().join(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
}

fn pages() -> Vec<String> {
    let mut pages = vec!["README.md".to_owned()];
    for entry in fs::read_dir(root().join("docs")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") {
            pages.push(format!("docs/{name}"));
        }
    }
    pages
}

/// The language and the code of each fenced block.
fn blocks(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap())
}

fn must_be_an_excerpt(page: &str, language: &str, code: &str) -> bool {
    match (page, language) {
        (_, "sh" | "json") => false,
        // `install.rs` builds and runs each block that begins with its path.
        ("docs/guide.md", "rust") => !code.starts_with("// "),
        // A test below reads it.
        ("docs/targets.md", "toml") => false,
        // It needs PyTorch and a GPU.
        ("docs/python.md", "python") => false,
        _ => true,
    }
}

/// Without indentation, and without the marks of a documentation comment.
fn bare_lines(code: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    for line in code.lines().map(str::trim) {
        let documentation = line.strip_prefix("///").or(line.strip_prefix("//!"));
        lines.push(documentation.unwrap_or(line).trim());
    }
    lines
}

/// Whether `file` has the lines of `code`, one straight after the other.
fn is_excerpt(code: &str, file: &str) -> bool {
    let source = read(file);
    let lines = bare_lines(code);
    let source_lines = bare_lines(&source);
    source_lines.windows(lines.len()).any(|run| run == lines)
}

#[test]
fn each_block_of_code_is_an_excerpt_of_a_tested_file() {
    for page in pages() {
        let listed = SOURCES.iter().find(|(name, _)| *name == page);
        let files = listed.map_or(&[][..], |(_, files)| files);
        let text = read(&page);
        let mut excerpts = Vec::from_iter(blocks(&text));
        excerpts.retain(|(language, code)| must_be_an_excerpt(&page, language, code));

        for (_, code) in &excerpts {
            let is_quoted = files.iter().any(|file| is_excerpt(code, file));
            assert!(
                is_quoted,
                "{page} has code that is not in {files:?}:\n{code}"
            );
        }
        for file in files {
            let is_quoted = excerpts.iter().any(|(_, code)| is_excerpt(code, file));
            assert!(is_quoted, "{page} no longer quotes {file}");
        }
    }
}

#[test]
fn the_guides_line_of_python_is_one_that_the_tests_run() {
    let guide = read("docs/guide.md");
    let (_, rest) = guide.split_once("python -c \"").unwrap();
    let (script, _) = rest.split_once('"').unwrap();
    let tests = read("tests/python/test_numpy.py");
    assert!(tests.contains(&format!("\"{script}\"")), "{script}");
}

#[test]
fn the_documented_list_of_targets_is_valid() {
    let page = read("docs/targets.md");
    let mut lists = blocks(&page).filter(|(language, _)| *language == "toml");
    let (_, list) = lists.next().unwrap();
    assert_eq!(lists.next(), None, "only the first is checked");

    let file = kept("documented-targets.toml");
    write(&file, list);
    let mut targets = xtask(&["targets", "--config"]);
    targets.arg(file).run().succeeds();
}
