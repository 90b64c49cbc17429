//! `core` for the GPUs, built once per toolchain and kept for all projects.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatbin_format::TargetId;
use xshell::{Shell, cmd};

use super::{common_flags, compiled_functions};
use crate::files::{self, Lock};
use crate::output::progress;
use crate::project::Project;
use crate::toolchain::Toolchain;

/// rustc insists on this crate. Both back ends expand its arithmetic in place, and a call that they do
/// leave behind is caught as an undefined symbol.
const EMPTY_BUILTINS: &str =
    "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_builtins]\n#![no_std]\n";

pub fn cache_folder() -> Result<PathBuf> {
    let folder = |name| {
        std::env::var_os(name)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    let user_cache =
        || folder("XDG_CACHE_HOME").or(std::env::home_dir().map(|home| home.join(".cache")));
    let cache = folder("FATBIN_CACHE_DIR").or_else(|| Some(user_cache()?.join("fatbin")));
    Ok(std::path::absolute(cache.context(
        "there is no home folder for the cache: set FATBIN_CACHE_DIR",
    )?)?)
}

pub fn ensure_all(
    project: &Project,
    processors: BTreeSet<TargetId>,
) -> Result<BTreeMap<TargetId, PathBuf>> {
    let (toolchain, cache) = (&project.toolchain, cache_folder()?);
    let folder_of = |processor: &TargetId| {
        let recipe = files::sha256(format!(
            "{} {:?} {EMPTY_BUILTINS}",
            toolchain.identity(),
            core_flags(processor)
        ));
        cache.join(format!(
            "core-{}-{processor}-{}",
            toolchain.rustc,
            &recipe[..16]
        ))
    };
    let sysroots: BTreeMap<_, _> = processors
        .into_iter()
        .map(|processor| (processor.clone(), folder_of(&processor)))
        .collect();
    let missing: Vec<_> = sysroots
        .iter()
        .filter(|(processor, folder)| !is_whole(folder, processor))
        .collect();
    if !missing.is_empty() {
        // Two builds must not both call rustup.
        Lock::folder(&cache)
            .and_then(|_lock| toolchain.ensure_rust_src(project.options.offline))?;
        let bar = progress(
            format!(
                "compiling `core` for GPUs, once for rustc {}",
                toolchain.rustc
            ),
            missing.len(),
        );
        let outcomes = project.jobs.map(missing, |(processor, folder)| {
            build(toolchain, processor, folder).map(|()| bar.inc(1))
        });
        outcomes.into_iter().collect::<Result<()>>()?;
    }
    Ok(sysroots)
}

fn core_flags(processor: &TargetId) -> Vec<String> {
    let own = [
        "--edition=2024",
        "--crate-type=rlib",
        "--cap-lints=allow",
        "-Zforce-unstable-if-unmarked",
        "--target",
    ];
    let mut flags = common_flags(processor.processor());
    flags.extend(
        own.into_iter()
            .chain([processor.vendor().triple()])
            .map(String::from),
    );
    flags
}

fn libraries(folder: &Path, processor: &TargetId) -> PathBuf {
    folder
        .join("lib/rustlib")
        .join(processor.vendor().triple())
        .join("lib")
}

/// The libraries' sizes and times. It is written last, so anything that cut or touched them shows.
fn stamp(folder: &Path, processor: &TargetId) -> Option<String> {
    let describe = |name| {
        fs::metadata(libraries(folder, processor).join(name))
            .ok()
            .map(|file| (file.len(), file.modified().ok()))
    };
    Some(format!(
        "{:?}",
        [
            describe("libcore.rlib")?,
            describe("libcompiler_builtins.rlib")?
        ]
    ))
}

fn is_whole(folder: &Path, processor: &TargetId) -> bool {
    stamp(folder, processor).is_some_and(|stamp| {
        fs::read_to_string(folder.join("stamp")).is_ok_and(|saved| saved == stamp)
    })
}

fn build(toolchain: &Toolchain, processor: &TargetId, folder: &Path) -> Result<()> {
    let _lock = Lock::folder(folder)?;
    if is_whole(folder, processor) {
        return Ok(());
    }
    // The compiler of a build that was killed may still be writing, so this one works in a new place.
    let _ = fs::remove_dir_all(folder.join("unfinished"));
    files::create_folder(&folder.join("unfinished"))?;
    let staging = tempfile::tempdir_in(folder.join("unfinished"))?;
    let (sysroot, out) = (staging.path(), libraries(staging.path(), processor));
    let shell = Shell::new()?;
    shell.change_dir(sysroot);
    shell.set_var("RUSTC_BOOTSTRAP", "1");
    shell.write_file("builtins.rs", EMPTY_BUILTINS)?;

    let (rustc, source, flags) = (
        &toolchain.program,
        toolchain.core_source(),
        core_flags(processor),
    );
    let remaps = [
        toolchain.remap_rust_src(),
        format!("--remap-path-prefix={}=", sysroot.display()),
    ];
    for (name, source) in [
        ("core", source.as_path()),
        ("compiler_builtins", Path::new("builtins.rs")),
    ] {
        let (flags, remaps) = (&flags, &remaps);
        let compile = cmd!(
            shell,
            "{rustc} {source} --crate-name {name} {flags...} {remaps...} --sysroot {sysroot} --emit=link,llvm-ir --out-dir {out}"
        );
        let output = compile.ignore_status().output()?;
        let advice =
            "check the free disk space; if this Rust is newer than this fatbin, update fatbin";
        ensure!(
            output.status.success(),
            "rustc {} cannot build `{name}` for {processor}: {advice}\n{}",
            toolchain.rustc,
            String::from_utf8_lossy(&output.stderr)
        );
    }
    // The exception is a few stubs in the vtables of `core::task::wake`. Only a call through a pointer reaches
    // them, and verification refuses those.
    let ir = shell.read_file(out.join("core.ll"))?;
    let compiled = compiled_functions(&ir).find(|function| !function.contains("4task4wake"));
    ensure!(
        compiled.is_none(),
        "`core` of rustc {} cannot be shared between processors ({}): update fatbin",
        toolchain.rustc,
        compiled.unwrap_or_default()
    );

    let destination = libraries(folder, processor);
    files::create_folder(&destination)?;
    for name in ["libcore.rlib", "libcompiler_builtins.rlib"] {
        fs::rename(out.join(name), destination.join(name))?;
    }
    files::replace(
        &folder.join("stamp"),
        stamp(folder, processor).unwrap_or_default().as_bytes(),
    )
}
