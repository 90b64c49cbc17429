//! `dist`: a release for each host.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use crate::files::sha256;
use crate::host::{Code, Host, HostFile, Platform, products};
use crate::host_target::HostTarget;
use crate::inputs::Inputs;
use crate::manifest::{self, Manifest};
use crate::options::Options;
use crate::output::{Style, note};
use crate::project::Project;
use crate::publish::{Output, publish};
use crate::{device, host};

const CHECKSUMS: &str = "SHA256SUMS";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The folder to write to; several hosts get a subfolder each [default: dist beside targets.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    style: Style,
}

/// What to ship, and for which machines.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Wanted {
    /// Build for this host in place of the file's list, such as x86_64-pc-windows-gnu or x86_64-unknown-linux-gnu.2.17
    #[arg(long = "target", value_name = "TRIPLE", value_delimiter = ',')]
    pub hosts: Vec<String>,
    /// Ship this program [default: all programs and libraries]
    #[arg(long = "bin", value_name = "NAME")]
    pub programs: Vec<String>,
    /// Ship the cdylib or staticlib
    #[arg(long = "lib")]
    pub library: bool,
}

pub struct Written {
    /// The main program or library.
    pub executable: PathBuf,
    manifest: Manifest,
}

/// All of one host, before it is written.
struct Release {
    host: Host,
    bundle: Vec<u8>,
    manifest: Manifest,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let out = arguments.out.as_deref();
    let written = write(&arguments.options, &arguments.wanted, out)?;
    let manifests: Vec<_> = written.iter().map(|one| &one.manifest).collect();
    arguments.style.print_each(&manifests)?;
    for one in &written {
        note(format_args!("wrote {}", one.executable.display()));
    }
    Ok(ExitCode::SUCCESS)
}

/// Gives one release or more. None is written unless all can be built.
pub fn write(options: &Options, wanted: &Wanted, out: Option<&Path>) -> Result<Vec<Written>> {
    let unchecked = options.selection.read()?;
    let hosts = choose_hosts(&wanted.hosts, &unchecked.hosts)?;
    let options = Options {
        host_target: hosts[0].clone(),
        ..options.clone()
    };
    let (config, mut project) = Project::open_at(unchecked, &options)?;
    let products = products::to_ship(&project.host, &wanted.programs, wanted.library)?;
    let platforms = hosts
        .iter()
        .map(|host| Platform::check(&project, host.as_ref()));
    let platforms = platforms.collect::<Result<Vec<_>>>()?;

    let mut releases = Vec::new();
    let mut inputs = Inputs::default();
    for (host_target, platform) in hosts.iter().zip(&platforms) {
        project.switch_to(host_target)?;
        // After the first host this compiles nothing, unless a host gives the kernels other features.
        let built = device::build(&project, &config.targets)?;
        let bundle = built.bundle()?;
        inputs.add(built.inputs);
        let code = Code {
            targets: config.targets.clone(),
            bundle,
            inputs: inputs.clone(),
        };
        let host = host::build(&project, platform, &products, &code)?;
        let manifest = Manifest::new(&project.toolchain, &host, &code.bundle, &built.objects)?;
        releases.push(Release {
            host,
            bundle: code.bundle,
            manifest,
        });
    }
    drop(project);

    let out = out.map_or(config.paths.root.join("dist"), Path::to_owned);
    let mut written = Vec::new();
    for release in releases {
        let folder = match hosts.len() {
            1 => out.clone(),
            _ => out.join(release.host.target.to_string()),
        };
        written.push(release.write_to(&folder)?);
    }
    Ok(written)
}

/// One or more. `None` is the host that cargo is configured for.
fn choose_hosts(named: &[String], listed: &[HostTarget]) -> Result<Vec<Option<HostTarget>>> {
    let mut hosts = Vec::new();
    for name in named {
        let host = Some(name.parse().map_err(anyhow::Error::msg)?);
        if !hosts.contains(&host) {
            hosts.push(host);
        }
    }
    if hosts.is_empty() {
        hosts.extend(listed.iter().cloned().map(Some));
    }
    if hosts.is_empty() {
        hosts.push(None);
    }
    Ok(hosts)
}

impl Release {
    fn write_to(self, folder: &Path) -> Result<Written> {
        let json = serde_json::to_string_pretty(&self.manifest)? + "\n";
        let mut outputs = vec![
            Output::new(manifest::FILE_NAME, json.as_bytes()),
            output_of(&self.host.main),
            Output::new(&self.manifest.bundle.file, &self.bundle),
        ];
        outputs.extend(self.host.others.iter().map(output_of));
        let checksums: String = outputs
            .iter()
            .map(|output| format!("{}  {}\n", sha256(output.bytes), output.name))
            .collect();
        outputs.push(Output::new(CHECKSUMS, checksums.as_bytes()));

        publish(folder, &outputs, |json| {
            let mut names = Manifest::files_in(json)?;
            names.push(CHECKSUMS.into());
            Some(names)
        })?;
        Ok(Written {
            executable: folder.join(&self.host.main.name),
            manifest: self.manifest,
        })
    }
}

fn output_of(file: &HostFile) -> Output<'_> {
    Output {
        is_executable: file.is_executable,
        ..Output::new(&file.name, &file.bytes)
    }
}
