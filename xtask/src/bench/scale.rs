//! How the build and the start-up grow with the number of kernels.

use std::time::Instant;

use anyhow::Result;
use fatbin_format::bundle::{self, Bundle};
use fatbin_format::code_object::CodeObject;
use xshell::Shell;

use super::timing::{median, usage};
use super::workspace;

const CRATE_ROOT: &str = "gpu/src/lib.rs";
const BUILD: [&str; 3] = ["build", "--offload-arch=gfx1100,sm_75", "--out=objects"];
const START_UPS: usize = 5;

pub fn run(shell: &Shell) -> Result<()> {
    let (_folder, shell) = workspace::copy(shell)?;
    let original_root = shell.read_file(CRATE_ROOT)?;
    let xtask = std::env::current_exe()?;
    // This builds the dependencies, which are not to be timed.
    usage(&shell, &xtask, &BUILD)?;
    for factor in [1, 10, 100] {
        multiply_kernels(&shell, &original_root, factor)?;
        let build = usage(&shell, &xtask, &BUILD)?;
        let start_up = seconds_to_start(&shell)?;
        println!(
            "{factor} times: build {:.1} s and {:.0} MB; unpacking and checking {:.1} ms",
            build.seconds,
            build.peak_bytes / 1e6,
            start_up * 1e3
        );
    }
    Ok(())
}

fn multiply_kernels(shell: &Shell, original_root: &str, factor: usize) -> Result<()> {
    let mut root = format!("{original_root}// {factor} times\n");
    for copy in 1..factor {
        for module in ["cell", "strip"] {
            let original = shell.read_file(format!("gpu/src/{module}.rs"))?;
            let varied = vary(&original, copy);
            shell.write_file(format!("gpu/src/{module}{copy}.rs"), varied)?;
            root += &format!("pub mod {module}{copy};\n");
        }
    }
    Ok(shell.write_file(CRATE_ROOT, root)?)
}

/// Each copy has kernels and constants of its own, as a real crate would.
fn vary(source: &str, copy: usize) -> String {
    source
        .replace("pub fn ", &format!("pub fn copy{copy}_"))
        .replace("= 128;", &format!("= {};", 128 + 4 * copy))
        .replace("nine.count_ones", &format!("(nine ^ {copy}).count_ones"))
}

/// The time to unpack and to check a bundle of the objects that were built.
fn seconds_to_start(shell: &Shell) -> Result<f64> {
    let amd = shell.read_binary_file("objects/gfx1100.hsaco")?;
    let nvidia = shell.read_binary_file("objects/sm_75.ptx")?;
    let packed = bundle::write(&[(&"gfx1100".parse()?, &amd), (&"sm_75".parse()?, &nvidia)])?;
    let mut times = Vec::new();
    for _ in 0..START_UPS {
        let start = Instant::now();
        for (_, bytes) in Bundle::parse(&packed)?.entries() {
            CodeObject::parse(bytes)?;
        }
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(median(times))
}
