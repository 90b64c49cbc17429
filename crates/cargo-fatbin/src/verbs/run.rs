//! `run`: the host, with GPU code for this machine.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::host::{self, Code, Platform, products};
use crate::options::Options;
use crate::project::Project;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The program to run, if the host has several
    #[arg(long = "bin", value_name = "NAME")]
    program: Option<String>,
    #[command(flatten)]
    options: Options,
    /// The host's own arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (config, project) = Project::open(&arguments.options)?;
    let product = products::to_run(&project.host, arguments.program)?;
    let platform = Platform::check(&project, None)?;
    let code = Code::for_this_machine(&project, &config)?;
    let program = host::build(&project, &platform, &[product], &code)?
        .main
        .path;
    drop(project);
    // This returns only if it fails.
    let error = Command::new(&program).args(arguments.arguments).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}
