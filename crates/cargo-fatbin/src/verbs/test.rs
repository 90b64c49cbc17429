//! `test` and `bench`: cargo's own, with GPU code for this machine.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result};

use crate::cargo::Request;
use crate::host::{self, Code, Platform};
use crate::options::Options;
use crate::project::Project;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Run only those whose names contain this
    #[arg(value_name = "FILTER")]
    filter: Option<String>,
    /// Only the library's own
    #[arg(long)]
    lib: bool,
    /// Only those of this program
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Only those of this file in tests/
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Only those of this file in benches/
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Optimise the host, as benchmarks always do; GPU code is always optimised
    #[arg(long, short, conflicts_with = "profile")]
    release: bool,
    /// Build the host with this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Build, and do not run
    #[arg(long)]
    no_run: bool,
    /// Go on after a file has failed
    #[arg(long)]
    no_fail_fast: bool,
    #[command(flatten)]
    options: Options,
    /// For the test harness
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// `verb` is cargo's.
pub fn run(verb: &'static str, mut arguments: Arguments) -> Result<ExitCode> {
    arguments.options.is_for_tests = true;
    let (config, project) = Project::open(&arguments.options)?;
    let platform = Platform::check(&project, None)?;
    let code = Code::for_this_machine(&project, &config)?;
    let mut request = host::request(&project, &platform, &code, "tests")?;
    request.verb = verb;
    if project.kernels.id != project.host.id {
        let kernels = format!("--package={}", project.kernels.id);
        request.arguments.push(kernels);
    }
    arguments.select(&mut request);

    let mut building = request.clone();
    building.arguments.push("--no-run".into());
    host::compile(&project, &building, &code)?;
    if arguments.no_run {
        return Ok(ExitCode::SUCCESS);
    }
    // The harness takes the filter too, and there it cannot be mistaken for one of cargo's flags.
    request
        .last_arguments
        .extend(arguments.filter.map(Into::into));
    request.last_arguments.extend(arguments.arguments);
    let mut running = project.cargo.plain_command(&request);
    drop(project);
    // This returns only if it fails.
    let error = running.stdin(Stdio::inherit()).exec();
    Err(error).context("cannot run cargo")
}

impl Arguments {
    fn select(&self, request: &mut Request) {
        let usual = (self.release && request.verb != "bench").then_some("release");
        let profile = self.profile.as_deref().or(usual).unwrap_or(request.verb);
        request.place.push(format!("--profile={profile}"));

        let flags = &mut request.arguments;
        for (flag, names) in [
            ("bin", &self.bin),
            ("test", &self.test),
            ("bench", &self.bench),
        ] {
            flags.extend(names.iter().map(|name| format!("--{flag}={name}")));
        }
        if self.lib {
            flags.push("--lib".into());
        }
        if self.no_fail_fast {
            flags.push("--no-fail-fast".into());
        }
    }
}
