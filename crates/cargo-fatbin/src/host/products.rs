//! Which of the host package's programs and libraries are built, and how cargo is asked for each.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use cargo_metadata::{Artifact, CrateType, Package};

use crate::cargo::Request;
use crate::output::join;

/// What one run of cargo makes.
pub enum Product {
    /// Those that are named or, if none is, all whose required features are on.
    Programs(Vec<String>),
    SharedLibrary,
    StaticLibrary,
}

/// As with cargo, `programs` and `library` each narrow the choice down from everything.
pub fn to_ship(host: &Package, programs: &[String], library: bool) -> Result<Vec<Product>> {
    for name in programs {
        ensure_program_exists(host, name)?;
    }
    let has = |wanted: CrateType| {
        let mut libraries = host.targets.iter().filter(|target| !target.is_example());
        libraries.any(|target| target.crate_types.contains(&wanted))
    };
    let mut libraries = Vec::new();
    libraries.extend(has(CrateType::CDyLib).then_some(Product::SharedLibrary));
    libraries.extend(has(CrateType::StaticLib).then_some(Product::StaticLibrary));
    let add_library = "give its `[lib]` the `crate-type` \"cdylib\" or \"staticlib\"";
    ensure!(
        !library || !libraries.is_empty(),
        "the host `{}` has no library to ship: {add_library}",
        host.name
    );

    let wants_all = programs.is_empty() && !library;
    let mut products = Vec::new();
    if !programs.is_empty() || (wants_all && !program_names(host).is_empty()) {
        products.push(Product::Programs(programs.to_vec()));
    }
    if wants_all || library {
        products.extend(libraries);
    }
    ensure!(
        !products.is_empty(),
        "the host `{}` has no program: add src/main.rs, or {add_library}",
        host.name
    );
    Ok(products)
}

/// The program that `cargo run` would take.
pub fn to_run(host: &Package, named: Option<String>) -> Result<Product> {
    let chosen = named.or(host.default_run.clone());
    let programs = program_names(host);
    let name = match (chosen, &programs[..]) {
        (Some(name), _) => name,
        (None, [only]) => only.to_string(),
        (None, []) => bail!("the host `{}` has no program: add src/main.rs", host.name),
        (None, several) => bail!(
            "the host `{}` has several programs: choose {} with --bin, or name one as `default-run` in its Cargo.toml",
            host.name,
            join(several, " or ")
        ),
    };
    ensure_program_exists(host, &name)?;
    Ok(Product::Programs(vec![name]))
}

fn program_names(host: &Package) -> Vec<&str> {
    let programs = host.targets.iter().filter(|target| target.is_bin());
    programs.map(|target| target.name.as_str()).collect()
}

fn ensure_program_exists(host: &Package, name: &str) -> Result<()> {
    let names = program_names(host);
    ensure!(
        names.contains(&name),
        "the host `{}` has no program {name:?}: it has [{}]",
        host.name,
        names.join(", ")
    );
    Ok(())
}

impl Product {
    pub fn ask_for(&self, request: &mut Request) {
        let Request {
            verb,
            place,
            arguments,
            last_arguments,
            ..
        } = request;
        match self {
            Self::Programs(names) => {
                *verb = "build";
                if names.is_empty() {
                    arguments.push("--bins".into());
                }
                arguments.extend(names.iter().map(|name| format!("--bin={name}")));
            }
            Self::SharedLibrary => {
                *verb = "rustc";
                arguments.extend(["--lib".into(), "--crate-type=cdylib".into()]);
            }
            Self::StaticLibrary => {
                *verb = "rustc";
                arguments.extend(["--lib".into(), "--crate-type=staticlib".into()]);
                // A C linker takes only the members that something refers to, and nothing refers to
                // the code by which kernels announce themselves. This makes one member of all crates.
                place.push("--config=profile.release.lto='fat'".into());
                last_arguments.push("--print=native-static-libs".into());
            }
        }
    }

    /// Those of `artifact`, which is of the host package, that are to be shipped.
    pub fn files_of(&self, artifact: &Artifact) -> Vec<PathBuf> {
        let extensions: &[_] = match self {
            Self::Programs(_) => {
                return Vec::from_iter(artifact.executable.clone().map(Into::into));
            }
            // A DLL comes with an import library.
            Self::SharedLibrary => &["so", "dll", "a", "lib"],
            Self::StaticLibrary => &["a", "lib"],
        };
        let mut files = artifact.filenames.clone();
        files.retain(|file| extensions.contains(&file.extension().unwrap_or_default()));
        files.into_iter().map(Into::into).collect()
    }
}
