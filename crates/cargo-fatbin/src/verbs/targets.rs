//! `targets`: the list, and the GPUs that it covers.

use std::collections::BTreeSet;
use std::fmt;
use std::process::ExitCode;

use anyhow::Result;
use fatbin_format::code_object::{Format, Header};
use fatbin_format::{TargetId, Vendor, Version};
use serde::Serialize;

use crate::config::{Selection, Target};
use crate::gpus::{Gpu, find_device, known_gpus};
use crate::output::{Style, join, table};
use crate::verdict::Verdict;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// List every known processor, and whether it is covered
    #[arg(long, conflicts_with = "device")]
    all: bool,
    /// Say what this device would get: an ID such as gfx1031, or a name such as "RX 6700 XT"
    #[arg(long, value_name = "ID")]
    device: Option<String>,
    /// Assume this ROCm, such as 6.2; alone, list the GPUs that it leaves uncovered
    #[arg(long, value_name = "VERSION")]
    runtime: Option<Version>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    style: Style,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments {
        all,
        device,
        runtime,
        selection,
        style,
    } = arguments;
    let config = selection.read()?.check(None)?;
    let headers = config.headers();
    let verdict = |device: &TargetId| {
        // `--runtime` is a version of ROCm.
        let runtime = runtime.filter(|_| device.vendor() == Vendor::Amd);
        Verdict::new(device, runtime, &headers)
    };

    if let Some(device) = device {
        let verdict = verdict(&find_device(&device)?);
        style.print(&verdict)?;
        return Ok(super::exit_code(verdict.selected().is_some()));
    }
    if all || runtime.is_some() {
        let mut processors: Vec<_> = known_gpus()
            .map(|gpu| Coverage::new(gpu, verdict))
            .collect();
        if !all {
            processors.retain(|one| !one.covered && one.gpu.processor.vendor() == Vendor::Amd);
        }
        style.print(&Processors {
            runtime,
            processors,
        })?;
    } else {
        style.print(&Targets {
            targets: config.targets.iter().map(Listed::new).collect(),
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Serialize)]
struct Targets {
    targets: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    target: TargetId,
    #[serde(flatten)]
    format: Format,
    wave_size: u32,
    runtime_needed: Version,
    covers: Vec<Gpu>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unverified: Option<&'static str>,
}

impl Listed {
    fn new(Target { header, wave_size }: &Target) -> Self {
        let Header { target, format } = header.clone();
        let covers = known_gpus().filter(|gpu| gpu.runs(header)).collect();
        Self {
            unverified: target.amd().and_then(|amd| amd.doubt()),
            target,
            format,
            wave_size: *wave_size,
            runtime_needed: header.runtime_needed(),
            covers,
        }
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |listed: &Listed| {
            let mut covers = match &listed.covers[..] {
                [only] if !only.products.is_empty() => only.products.join(", "),
                several => join(several.iter().map(|gpu| &gpu.processor), " "),
            };
            if let Some(doubt) = listed.unverified {
                covers += &format!(" (unverified: {doubt})");
            }
            let needs = format!(
                "{} {}",
                listed.target.vendor().runtime_name(),
                listed.runtime_needed
            );
            [
                listed.target.to_string(),
                listed.format.to_string(),
                listed.wave_size.to_string(),
                needs,
                covers,
            ]
        };
        f.write_str(&table(
            ["target", "format", "wave", "needs", "covers"],
            self.targets.iter().map(row),
        ))
    }
}

#[derive(Serialize)]
struct Processors {
    runtime: Option<Version>,
    processors: Vec<Coverage>,
}

#[derive(Serialize)]
struct Coverage {
    #[serde(flatten)]
    gpu: Gpu,
    /// With its features set in any way.
    covered: bool,
    targets: BTreeSet<TargetId>,
    uncovered_variants: Vec<TargetId>,
}

impl Coverage {
    fn new(gpu: Gpu, verdict: impl Fn(&TargetId) -> Verdict) -> Self {
        let mut targets = BTreeSet::new();
        let mut uncovered_variants = Vec::new();
        for variant in gpu.variants() {
            match verdict(&variant).selected().cloned() {
                Some(target) => drop(targets.insert(target)),
                None => uncovered_variants.push(variant),
            }
        }
        Self {
            gpu,
            covered: uncovered_variants.is_empty(),
            targets,
            uncovered_variants,
        }
    }
}

impl fmt::Display for Processors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(runtime), []) = (self.runtime, &self.processors[..]) {
            return write!(f, "ROCm {runtime} leaves no known AMD GPU uncovered");
        }
        let row = |coverage: &Coverage| {
            let gets = match (coverage.covered, coverage.targets.is_empty()) {
                (true, _) => join(&coverage.targets, " "),
                (false, true) => "not covered".into(),
                (false, false) => {
                    format!("not covered as {}", join(&coverage.uncovered_variants, " "))
                }
            };
            [
                coverage.gpu.processor.to_string(),
                gets,
                coverage.gpu.products.join(", "),
            ]
        };
        f.write_str(&table(
            ["processor", "gets", "products"],
            self.processors.iter().map(row),
        ))
    }
}
