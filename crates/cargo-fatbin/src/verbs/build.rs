//! `build`: the code objects alone, a file each.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::device;
use crate::options::Options;
use crate::output::{join, print};
use crate::project::Project;
use crate::publish::{Output, publish};

/// Lists the objects in the folder, so that the next build can remove those of targets that are gone.
const RECORD: &str = ".fatbin-objects";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The folder to write to [default: fatbin/out in cargo's target folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (config, project) = Project::open(&arguments.options)?;
    let built = device::build(&project, &config.targets)?;
    built.inputs.ensure_unchanged()?;
    let names: Vec<_> = built
        .objects
        .iter()
        .map(|object| object.parsed.header.file_name())
        .collect();
    let record = names.join("\n");
    let mut outputs = vec![Output::new(RECORD, record.as_bytes())];
    for (name, object) in names.iter().zip(&built.objects) {
        outputs.push(Output::new(name, &object.bytes));
    }

    let out = arguments.out.unwrap_or(project.work.join("out"));
    drop(project);
    publish(&out, &outputs, names_in)?;
    let paths = names
        .iter()
        .map(|name| out.join(name).display().to_string());
    print(join(paths, "\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn names_in(record: &[u8]) -> Option<Vec<String>> {
    let text = str::from_utf8(record).ok()?;
    Some(text.lines().map(String::from).collect())
}
