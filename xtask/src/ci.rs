//! The lints, and then the tests.

use std::io::{self, Write};
use std::process::Command;
use std::thread;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

struct Workspace {
    folder: &'static str,
    /// Those that are built for the GPUs too.
    kernel_crates: &'static [&'static str],
    /// Those whose documentation is public.
    libraries: &'static [&'static str],
}

const MAIN: Workspace = Workspace {
    folder: ".",
    kernel_crates: &[
        "fatbin-device",
        "fatbin-primitives",
        "cells-gpu",
        "selftest",
        "random-kernels",
        "fatbin-bench",
        "square",
        "saxpy",
        "peer-copy",
        "mandelbrot",
        "matmul",
        "pipeline",
        "smooth",
        "two-libraries",
    ],
    libraries: &[
        "fatbin",
        "fatbin-device",
        "fatbin-primitives",
        "fatbin-python",
        "cargo-fatbin",
    ],
};

/// All that needs MPI to build.
const MPI: Workspace = Workspace {
    folder: "crates/fatbin-mpi",
    kernel_crates: &["getmem", "halo", "ranks-bench", "ranks-test"],
    libraries: &["fatbin-mpi"],
};

/// The run time's other operating system, and the features that no member turns on.
const OTHER_BUILDS: [[&str; 2]; 3] = [
    ["--package=cells", "--features=link-hip"],
    ["--package=fatbin", "--target=x86_64-pc-windows-gnu"],
    ["--package=fatbin-python", "--features=half"],
];

/// What its public crates offered must stay.
const LAST_RELEASE: &str = "6fe957d";
const RELEASED_CRATES: [&str; 3] = ["fatbin", "fatbin-device", "cargo-fatbin"];

const GPUS: [(&str, &str); 2] = [
    ("amdgcn-amd-amdhsa", "gfx900"),
    ("nvptx64-nvidia-cuda", "sm_75"),
];

pub fn run(shell: &Shell) -> Result<()> {
    let mut of_api = check_of_released_api(shell);
    thread::scope(|scope| {
        // The lints leave a core idle while build scripts run, and this check has a target folder of its own.
        let api_checker = scope.spawn(move || of_api.output());
        lint(shell)?;
        let api = api_checker.join().expect("no panic")?;
        io::stdout().write_all(&api.stdout)?;
        io::stderr().write_all(&api.stderr)?;
        ensure!(
            api.status.success(),
            "the check against {LAST_RELEASE} has failed"
        );
        Ok(())
    })?;
    Ok(cmd!(shell, "cargo test --workspace").run()?)
}

fn lint(shell: &Shell) -> Result<()> {
    MAIN.lint(shell)?;
    for flags in OTHER_BUILDS {
        cmd!(shell, "cargo clippy --locked {flags...} -- -D warnings").run()?;
    }
    MPI.lint(shell)
}

fn check_of_released_api(shell: &Shell) -> Command {
    let packages = as_flags(&RELEASED_CRATES);
    let check = cmd!(
        shell,
        "cargo semver-checks --baseline-rev {LAST_RELEASE} --release-type minor --default-features {packages...}"
    );
    // It chooses dependencies anew, and their latest may need a later Rust.
    let check = check.env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback");
    check.into()
}

impl Workspace {
    fn lint(&self, shell: &Shell) -> Result<()> {
        // Both use one folder, so that what they have in common is built once.
        let target = shell.current_dir().join("target");
        let _target = shell.push_env("CARGO_TARGET_DIR", &target);
        let _folder = shell.push_dir(self.folder);

        cmd!(shell, "cargo fmt --all --check").run()?;
        check_and_lint(shell, &["--workspace".into(), "--all-targets".into()])?;

        let libraries = as_flags(self.libraries);
        let doc = cmd!(shell, "cargo doc --locked --no-deps --lib {libraries...}");
        doc.env("RUSTDOCFLAGS", "-D warnings").run()?;

        let _target = shell.push_env("CARGO_TARGET_DIR", target.join("gpu-check"));
        let _unstable = shell.push_env("RUSTC_BOOTSTRAP", "1");
        for (triple, processor) in GPUS {
            let rustflags = format!("-Ctarget-cpu={processor}");
            let _rustflags = shell.push_env("CARGO_ENCODED_RUSTFLAGS", rustflags);
            let mut flags = as_flags(self.kernel_crates);
            flags.extend(["--lib", "-Zbuild-std=core", "--target", triple].map(String::from));
            check_and_lint(shell, &flags)?;
        }
        Ok(())
    }
}

fn check_and_lint(shell: &Shell, flags: &[String]) -> Result<()> {
    cmd!(shell, "cargo check --locked {flags...}").run()?;
    Ok(cmd!(shell, "cargo clippy --locked {flags...} -- -D warnings").run()?)
}

fn as_flags(packages: &[&str]) -> Vec<String> {
    let as_flag = |name| format!("--package={name}");
    packages.iter().map(as_flag).collect()
}
