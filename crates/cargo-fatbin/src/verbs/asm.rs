//! `asm`: the assembly of a kernel for one target.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use crate::config::{Selection, Target};
use crate::device;
use crate::options::Options;
use crate::output::{join, print};
use crate::project::Project;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Such as gfx1100 or sm_75; an entry of targets.toml brings its settings
    target: String,
    /// Its name, with or without its module; a generic kernel's gives all instances [default: all the code]
    kernel: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (config, project) = Project::open(&arguments.options)?;
    let named = named_target(&arguments, &project)?;
    let listed = config
        .targets
        .iter()
        .find(|listed| listed.id() == named.id());
    let (target, targets) = match listed {
        Some(listed) => (listed, &config.targets[..]),
        None => (&named, std::slice::from_ref(&named)),
    };
    let (stage, module) = device::prepare_for(&project, target, targets)?;

    let mut kernels = Vec::new();
    if let Some(wanted) = &arguments.kernel {
        kernels.extend(module.kernel_names().filter(|name| is_meant(name, wanted)));
        ensure!(
            !kernels.is_empty(),
            "there is no kernel {wanted:?}: choose one of {}",
            join(module.kernel_names(), ", ")
        );
    }
    let text = stage.assembly(target, &module, &kernels);
    print(text.map_err(|error| device::explain(error, target))?)?;
    Ok(ExitCode::SUCCESS)
}

fn named_target(arguments: &Arguments, project: &Project) -> Result<Target> {
    let selection = Selection {
        offload_arch: vec![arguments.target.clone()],
        ..arguments.options.selection.clone()
    };
    let config = selection.read()?.check(Some(&project.toolchain))?;
    match &config.targets[..] {
        [only] => Ok(only.clone()),
        several => {
            let ids = join(several.iter().map(Target::id), ", ");
            bail!(
                "{:?} is several targets: choose one of {ids}",
                arguments.target
            )
        }
    }
}

/// A kernel's name has its module only where that tells it from another.
fn is_meant(name: &str, wanted: &str) -> bool {
    let (path, instance) = split_at_arguments(name);
    let (wanted_path, wanted_instance) = split_at_arguments(wanted);
    let is_its_path = match path.contains("::") {
        true => format!("::{path}").ends_with(&format!("::{wanted_path}")),
        false => wanted_path.rsplit("::").next() == Some(path),
    };
    is_its_path && (wanted_instance.is_empty() || wanted_instance == instance)
}

/// The arguments come without blanks.
fn split_at_arguments(name: &str) -> (&str, String) {
    let (path, arguments) = name.split_once('<').unwrap_or((name, ""));
    (path.trim(), arguments.split_whitespace().collect())
}
