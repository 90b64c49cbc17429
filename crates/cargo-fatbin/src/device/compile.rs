//! One run of rustc for one target, and the search for the kernel at fault if it fails.

use std::fs;

use anyhow::{Result, bail};
use fatbin_format::Version;
use fatbin_format::code_object::Format;
use xshell::{Shell, cmd};

use super::entry::EntryPoint;
use super::kernel_crate::KernelCrate;
use super::{Object, common_flags, entry, verify};
use crate::config::Target;
use crate::files;
use crate::output::join;
use crate::project::Project;

const LINES_QUOTED: usize = 25;
const ATTRIBUTES: &str = "attributes.csv";

pub fn compile(project: &Project, target: &Target, built: &KernelCrate) -> Result<Object> {
    let mut suspects = &built.kernels[..];
    let mut fault = match attempt(project, target, built, suspects)? {
        Ok(object) => return Ok(object),
        Err(fault) => fault,
    };
    if let Err(fault) = attempt(project, target, built, &[])? {
        bail!(
            "cannot build for {}, even with no kernel: {fault}",
            target.id()
        );
    }
    // LLVM seldom says which kernel it choked on, so halve the list while one half still fails.
    'narrow: while suspects.len() > 1 {
        for half in suspects.chunks(suspects.len().div_ceil(2)) {
            if let Err(narrower) = attempt(project, target, built, half)? {
                (suspects, fault) = (half, narrower);
                continue 'narrow;
            }
        }
        break;
    }
    bail!(
        "kernel {} cannot be built for {}: {fault}",
        join(
            suspects.iter().map(|kernel| format!("`{}`", kernel.name)),
            " with "
        ),
        target.id()
    )
}

/// Everything about a run that decides its result, but for the libraries.
pub fn flags(target: &Target) -> Vec<String> {
    let id = target.id();
    let mut flags = common_flags(id.processor());
    flags.extend(
        [
            "--edition=2024",
            "--cap-lints=allow",
            "-Clto=fat",
            "--target",
            id.vendor().triple(),
        ]
        .map(String::from),
    );
    // rustc does not tell LLVM that any function may hold a barrier, and so must not be copied into branches.
    flags.push("-Cllvm-args=--force-attribute=convergent".into());
    // Of two kernels with the same instructions, LLVM would make one an alias, which no driver can launch.
    flags.push("-Zmerge-functions=disabled".into());
    match target.header.format {
        Format::CodeObject(version) => {
            let signed = id.stated_features().map(|(feature, is_on)| {
                format!("{}{}", if is_on { '+' } else { '-' }, feature.name())
            });
            flags.extend([
                format!(
                    "-Ctarget-feature={}",
                    join(
                        signed.chain([format!("+wavefrontsize{}", target.wave_size)]),
                        ","
                    )
                ),
                format!("-Cllvm-args=--amdhsa-code-object-version={version}"),
                // LLVM would move local arrays into shared memory, all of which belongs to `Shared`.
                "-Cllvm-args=--disable-promote-alloca-to-lds".into(),
                format!("-Cllvm-args=--forceattrs-csv-path={ATTRIBUTES}"),
                "--crate-type=cdylib".into(),
                // `memcmp` and its kin are on the export list even when LLVM has dropped them.
                "-Clink-arg=--undefined-version".into(),
                "-Clink-arg=--discard-all".into(),
            ]);
        }
        // Only a linked output makes rustc merge the libraries' statics in, and an archive needs no linker.
        Format::Ptx(Version(major, minor)) => {
            flags.extend([
                format!("-Ctarget-feature=+ptx{major}{minor}"),
                "--crate-type=staticlib".into(),
                "--emit=asm,link".into(),
            ]);
        }
    }
    flags
}

/// The inner error is a fault of the kernels, with its way out.
fn attempt(
    project: &Project,
    target: &Target,
    built: &KernelCrate,
    kernels: &[EntryPoint],
) -> Result<Result<Object, String>> {
    files::create_folder(&project.scratch())?;
    let folder = tempfile::tempdir_in(project.scratch())?;
    let shell = Shell::new()?;
    shell.change_dir(folder.path());
    shell.write_file(
        "entry.rs",
        entry::source(built.kernel_libraries.len(), kernels),
    )?;
    shell.write_file(ATTRIBUTES, entry::amd_attributes(kernels))?;

    let (rustc, sysroot, flags, remaps) = (
        &project.toolchain.program,
        &built.sysroot,
        flags(target),
        &project.remaps,
    );
    let kernel_crates = built
        .kernel_libraries
        .iter()
        .enumerate()
        .map(|(index, library)| (format!("kernels{index}"), library));
    let externs = kernel_crates.chain([("fatbin_device".into(), &built.device_library)]);
    let externs = externs.map(|(name, library)| format!("--extern={name}={}", library.display()));
    let search = built
        .search_folders
        .iter()
        .map(|folder| format!("-Ldependency={}", folder.display()));
    let rustc = cmd!(
        shell,
        "{rustc} entry.rs {flags...} {remaps...} --sysroot {sysroot} {externs...} {search...}"
    );
    // On success, all that rustc says is that it does not know LLVM's features.
    let output = rustc
        .envs([
            ("RUSTC_BOOTSTRAP", "1"),
            ("RUSTC_ICE", "0"),
            ("RUST_BACKTRACE", "0"),
        ])
        .ignore_status()
        .output()?;
    if !output.status.success() {
        return Ok(Err(explain(
            &String::from_utf8_lossy(&output.stderr),
            output.status,
        )));
    }
    let name = if matches!(target.header.format, Format::Ptx(_)) {
        "entry.s"
    } else {
        "entry.elf"
    };
    Ok(verify::verify(
        fs::read(folder.path().join(name))?,
        target,
        kernels,
    ))
}

fn explain(stderr: &str, status: std::process::ExitStatus) -> String {
    let has_crashed = status.code().is_none_or(|code| code == 101) || stderr.contains("LLVM ERROR");
    let summary = if has_crashed {
        "LLVM crashed on it. Use `fatbin_device::math` for float functions and `Relaxed` for atomics, leave text and \
         formatting to the host, or remove this target"
    } else {
        "rustc refused it"
    };
    let is_noise = |line: &&str| {
        line.trim().is_empty()
            || line.trim() == "|"
            || line.starts_with("warning")
            || line.contains(" feature ")
    };
    let quoted = stderr
        .lines()
        .filter(|line| !is_noise(line))
        .take(LINES_QUOTED)
        .map(|line| format!("  {line:.300}"));
    format!("{summary} ({status})\n{}", join(quoted, "\n"))
}
