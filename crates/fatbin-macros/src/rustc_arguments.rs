//! The command line of the compiler that we run in, which is all that tells a macro of cargo's choices.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

/// The value of each `--name value` and `--name=value`. An editor's macro server has none.
pub fn values_of(name: &str) -> Vec<String> {
    let mut arguments = all().into_iter();
    let mut values = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument.strip_prefix(name) {
            Some("") => values.extend(arguments.next()),
            Some(rest) => values.extend(rest.strip_prefix('=').map(String::from)),
            None => {}
        }
    }
    values
}

/// The file that rustc was given to compile.
pub fn crate_root() -> Option<PathBuf> {
    let is_a_source =
        |argument: &String| argument.ends_with(".rs") && Path::new(argument).is_file();
    let source = all().into_iter().find(is_a_source)?;
    path::absolute(source).ok()
}

fn all() -> Vec<String> {
    let mut arguments = Vec::new();
    for argument in env::args_os() {
        let argument = argument.to_string_lossy().into_owned();
        // Cargo puts a command line that is too long into a file.
        match argument.strip_prefix('@').map(fs::read_to_string) {
            Some(Ok(file)) => arguments.extend(file.lines().map(String::from)),
            _ => arguments.push(argument),
        }
    }
    arguments
}
