//! `doctor`: whether this machine can build, and what its GPUs would get.

use std::fmt;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use fatbin::__private::{Candidate, DriverReport, announce_libraries, every_candidate};
use fatbin_codegen::{Stage, Tools};
use fatbin_format::code_object::Header;
use serde::Serialize;

use crate::config::{Config, Selection};
use crate::output::Style;
use crate::toolchain::Toolchain;
use crate::verdict::Verdict;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    style: Style,
}

#[derive(Serialize)]
struct Diagnosis {
    fatbin: &'static str,
    can_build: bool,
    toolchain: Option<Toolchain>,
    checks: Vec<Check>,
    drivers: Vec<DriverReport>,
    devices: Vec<Gpu>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

#[derive(Serialize)]
struct Gpu {
    id: String,
    description: String,
    /// `None` if no code can run on it, whatever the targets; the description says why.
    #[serde(flatten)]
    verdict: Option<Verdict>,
}

impl Check {
    fn new(name: &'static str, outcome: Result<String>) -> Self {
        Self {
            name,
            ok: outcome.is_ok(),
            detail: outcome.unwrap_or_else(|error| format!("{error:#}")),
        }
    }
}

impl Gpu {
    fn new(gpu: &Candidate, targets: &[Header]) -> Self {
        let mut description = gpu.description();
        let mut verdict = None;
        match gpu.target() {
            Ok(target) => {
                let ranking = gpu.ranking(target, targets);
                verdict = Some(Verdict::of(ranking, target, gpu.runtime, targets));
            }
            Err(why) => description += &format!(": {why}"),
        }
        Self {
            id: gpu.id(),
            description,
            verdict,
        }
    }
}

pub fn run(Arguments { selection, style }: Arguments) -> Result<ExitCode> {
    let mut checks = Vec::new();
    let toolchain = match Toolchain::detect(&std::env::current_dir()?) {
        Ok(toolchain) => {
            checks.extend(check_toolchain(&toolchain));
            Some(toolchain)
        }
        Err(error) => {
            checks.push(Check::new("rustc", Err(error)));
            None
        }
    };
    checks.push(Check::new("cache", cache()));

    let mut headers = Vec::new();
    let of_targets = match read_targets(&selection, toolchain.as_ref()) {
        Ok(Some(config)) => {
            headers = config.headers();
            Ok(format!("{} listed", headers.len()))
        }
        Ok(None) => Ok("no targets.toml here".into()),
        Err(error) => Err(error),
    };
    checks.push(Check::new("targets", of_targets));

    announce_libraries();
    let devices = every_candidate()
        .iter()
        .map(|gpu| Gpu::new(gpu, &headers))
        .collect();
    let can_build = checks.iter().all(|check| check.ok);
    let fatbin = env!("CARGO_PKG_VERSION");
    style.print(&Diagnosis {
        fatbin,
        can_build,
        toolchain,
        checks,
        drivers: DriverReport::all(),
        devices,
    })?;
    Ok(super::exit_code(can_build))
}

fn check_toolchain(toolchain: &Toolchain) -> Vec<Check> {
    let versions = format!("{} with LLVM {}", toolchain.rustc, toolchain.llvm);
    let mut checks = vec![
        Check::new("rustc", Ok(versions)),
        Check::new("rust-src", rust_src(toolchain)),
    ];
    match Tools::find(&toolchain.sysroot, &toolchain.host) {
        Ok(tools) => {
            checks.push(Check::new("rust-lld", linker(&tools)));
            checks.push(Check::new("llvm", llvm(&tools)));
        }
        Err(error) => checks.push(Check::new("llvm", Err(error.into()))),
    }
    checks
}

/// `None` outside a project.
fn read_targets(selection: &Selection, toolchain: Option<&Toolchain>) -> Result<Option<Config>> {
    if !selection.is_in_project() {
        return Ok(None);
    }
    let config = selection.read()?.check(toolchain)?;
    Ok(Some(config))
}

fn rust_src(toolchain: &Toolchain) -> Result<String> {
    if toolchain.core_source().exists() {
        return Ok("installed".into());
    }
    ensure!(
        toolchain.rustup_name().is_some(),
        "missing: {}",
        toolchain.how_to_add_rust_src()
    );
    Ok("missing; the first build adds it through rustup".into())
}

fn cache() -> Result<String> {
    let folder = crate::device::cache_folder()?;
    let written = std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder));
    let remedy = "set FATBIN_CACHE_DIR to a folder that can";
    written.with_context(|| format!("{} cannot be written: {remedy}", folder.display()))?;
    Ok(folder.display().to_string())
}

/// Loads it, as a build would.
fn llvm(tools: &Tools) -> Result<String> {
    Stage::start(tools.clone(), &std::env::temp_dir())?;
    Ok(tools.llvm().display().to_string())
}

fn linker(tools: &Tools) -> Result<String> {
    tools.linker()?;
    Ok("installed".into())
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let can = if self.can_build { "can" } else { "cannot" };
        writeln!(f, "fatbin {}: this machine {can} build", self.fatbin)?;
        for Check { name, ok, detail } in &self.checks {
            let mark = if *ok { "ok  " } else { "FAIL" };
            writeln!(f, "  {mark} {name}: {detail}")?;
        }
        for driver in &self.drivers {
            write!(f, "{driver}")?;
        }
        for gpu in &self.devices {
            writeln!(f, "{} {}", gpu.id, gpu.description)?;
            if let Some(verdict) = &gpu.verdict {
                write!(f, "  {verdict}")?;
            }
        }
        if self.devices.is_empty() {
            writeln!(f, "no GPU found: kernels run on the CPU here")?;
        }
        Ok(())
    }
}
