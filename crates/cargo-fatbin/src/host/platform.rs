//! Whether this machine can build for a host, and what cargo must be told for it.

use std::env;
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
use cargo_metadata::cargo_platform::{Cfg, CfgExpr};

use super::flags;
use crate::cargo::{Request, ZIGBUILD};
use crate::host_target::HostTarget;
use crate::project::Project;

/// A kind of machine for which all tools are there.
pub struct Platform {
    pub target: HostTarget,
    /// Whether plain cargo would build for it.
    is_default: bool,
    rustflags: Vec<String>,
    /// If rustc's own choice would not do, and the user has made none.
    linker: Option<String>,
}

/// A C compiler for another kind of machine, as Debian and Ubuntu name it.
struct CrossLinker {
    program: String,
    package: String,
}

impl Platform {
    /// Compiles nothing. `None` is what cargo is configured for.
    pub fn check(project: &Project, wanted: Option<&HostTarget>) -> Result<Self> {
        let default = flags::default_triple(project).map(HostTarget::of_triple);
        let is_default = wanted.is_none() || wanted == default.as_ref().ok();
        let target = match wanted {
            Some(wanted) => wanted.clone(),
            None => default?,
        };
        let triple = &target.triple;
        let libraries = project.toolchain.libraries_for(triple)?;
        let mut rustflags = flags::rustflags(project, triple)?;
        let cfg = flags::cfg_of(project, triple, &rustflags)?;
        ensure_it_can_load_a_driver(triple, &cfg)?;

        let mut missing = Vec::new();
        if !libraries.exists() && env::var_os("CARGO_UNSTABLE_BUILD_STD").is_none() {
            let remedy = project.toolchain.how_to_add_target(triple);
            missing.push(format!("Rust's library for it: {remedy}"));
        }
        let mut linker = None;
        if target.glibc.is_some() {
            missing.extend(missing_for_an_old_glibc());
        } else if *triple != project.toolchain.host
            && !has_chosen_linker(project, triple, &rustflags, &cfg)
        {
            match find_linker(triple) {
                Ok(program) => linker = Some(program),
                Err(what) => missing.push(what),
            }
        }
        ensure!(
            missing.is_empty(),
            "to build for {target}, this machine lacks\n  {}",
            missing.join("\n  ")
        );

        if triple.ends_with("-windows-gnu") {
            // Else the time of the build is in the file.
            rustflags.push("-Clink-arg=-Wl,--no-insert-timestamp".into());
        }
        Ok(Self {
            target,
            is_default,
            rustflags,
            linker,
        })
    }

    /// The start of every run of cargo on the host.
    pub fn request(&self, project: &Project) -> Request {
        // Cargo would keep the builds for two versions of glibc in one place, and make each anew in turn.
        let folder = match self.target.glibc {
            Some(glibc) => format!("host-glibc-{glibc}"),
            None => "host".into(),
        };
        let mut request = Request {
            target_folder: project.work.join(folder),
            place: vec![format!("--manifest-path={}", project.host.manifest_path)],
            host_target: Some(self.target.clone()).filter(|_| !self.is_default),
            rustflags: [&project.remaps[..], &self.rustflags].concat(),
            ..Request::default()
        };
        if let Some(linker) = &self.linker {
            let triple = self.target.triple.to_uppercase().replace('-', "_");
            request.set_variable(&format!("CARGO_TARGET_{triple}_LINKER"), linker);
        }
        request
    }
}

fn ensure_it_can_load_a_driver(triple: &str, cfg: &[Cfg]) -> Result<()> {
    let holds = |condition: &str| CfgExpr::matches_key(&format!("cfg({condition})"), cfg);
    if !holds(r#"any(target_os = "linux", target_os = "windows")"#) {
        bail!("{triple} could never load a GPU's driver: those are for Linux and Windows");
    }
    if !holds(r#"all(target_pointer_width = "64", target_endian = "little")"#) {
        bail!("{triple} could never load a GPU's driver: choose a 64-bit little-endian host");
    }
    if holds(r#"all(target_os = "linux", target_feature = "crt-static")"#) {
        let (architecture, _) = triple.split_once('-').unwrap_or_default();
        bail!(
            "a program for {triple} would be linked statically, and could never load a GPU's driver: \
             for one that starts on old and new Linux, build with `--target {architecture}-unknown-linux-gnu.2.17`, and without `+crt-static`"
        );
    }
    Ok(())
}

fn has_chosen_linker(project: &Project, triple: &str, rustflags: &[String], cfg: &[Cfg]) -> bool {
    let settings = &project.settings;
    let mut tables = settings.keys_of("target");
    tables.retain(|key| CfgExpr::matches_key(key, cfg));
    tables.push(triple);
    let names_one = |table: &&str| settings.is_set(&["target", table, "linker"]);
    tables.iter().any(names_one) || rustflags.iter().any(|flag| flag.contains("linker="))
}

/// The program, or what is missing.
fn find_linker(triple: &str) -> Result<String, String> {
    let choosing = format!("name one as `target.{triple}.linker` in cargo's configuration");
    let Some(CrossLinker { program, package }) = usual_linker(triple) else {
        return Err(format!("a linker: {choosing}"));
    };
    match which::which(&program) {
        Ok(_) => Ok(program),
        Err(_) => Err(format!(
            "the linker {program}: on Debian or Ubuntu run `sudo apt install {package}`, or {choosing}"
        )),
    }
}

fn usual_linker(triple: &str) -> Option<CrossLinker> {
    if triple == "x86_64-pc-windows-gnu" {
        return Some(CrossLinker {
            program: "x86_64-w64-mingw32-gcc".into(),
            package: "gcc-mingw-w64-x86-64".into(),
        });
    }
    // GCC's name for RISC-V has no extensions.
    let architecture = triple.strip_suffix("-unknown-linux-gnu")?;
    let system = format!("{}-linux-gnu", architecture.trim_end_matches("gc"));
    Some(CrossLinker {
        program: format!("{system}-gcc"),
        package: format!("gcc-{}", system.replace('_', "-")),
    })
}

fn missing_for_an_old_glibc() -> Option<String> {
    let mut asking = Command::new(ZIGBUILD);
    asking.args(["zig", "cc", "--", "--version"]);
    asking.stdout(Stdio::null()).stderr(Stdio::null());
    match asking.status() {
        Ok(status) if status.success() => None,
        Ok(_) => Some(format!("zig, for {ZIGBUILD}: run `pip install ziglang`")),
        Err(_) => Some(format!(
            "{ZIGBUILD}: run `pip install {ZIGBUILD}`, which brings zig too"
        )),
    }
}
