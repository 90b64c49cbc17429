use std::time::Instant;

use anyhow::Result;
use fatbin_format::bundle::{self, Bundle};
use fatbin_format::code_object::CodeObject;
use xshell::Shell;

use super::{copy_of_workspace, median, seconds_and_memory};

pub fn run(shell: &Shell) -> Result<()> {
    let (_folder, shell) = copy_of_workspace(shell)?;
    let (root, xtask) = (shell.read_file("gpu/src/lib.rs")?, std::env::current_exe()?);
    let build = || {
        seconds_and_memory(
            &shell,
            &xtask,
            &["build", "--offload-arch=gfx1100,sm_75", "--out=objects"],
        )
    };
    build()?;
    for factor in [1, 10, 100] {
        let mut source = format!("{root}// {factor} times\n");
        for (copy, module) in (1..factor).flat_map(|copy| [(copy, "cell"), (copy, "strip")]) {
            let mut text = shell.read_file(format!("gpu/src/{module}.rs"))?;
            // Each copy has kernels and constants of its own, as a real crate would.
            for (from, to) in [
                ("pub fn ", format!("pub fn copy{copy}_")),
                ("= 128;", format!("= {};", 128 + 4 * copy)),
                ("nine.count_ones", format!("(nine ^ {copy}).count_ones")),
            ] {
                text = text.replace(from, &to);
            }
            shell.write_file(format!("gpu/src/{module}{copy}.rs"), text)?;
            source += &format!("pub mod {module}{copy};\n");
        }
        shell.write_file("gpu/src/lib.rs", source)?;
        let (seconds, memory) = build()?;

        let (amd, nvidia) = (
            shell.read_binary_file("objects/gfx1100.hsaco")?,
            shell.read_binary_file("objects/sm_75.ptx")?,
        );
        let packed = bundle::write(&[(&"gfx1100".parse()?, &amd), (&"sm_75".parse()?, &nvidia)])?;
        let start_up = || -> Result<f64> {
            let start = Instant::now();
            Bundle::parse(&packed)?
                .entries()
                .try_for_each(|(_, bytes)| CodeObject::parse(bytes).map(drop))?;
            Ok(start.elapsed().as_secs_f64())
        };
        let start_up = median((0..5).map(|_| start_up()).collect::<Result<_>>()?);
        println!(
            "{factor} times: build {seconds:.1} s and {:.0} MB; unpacking and checking {:.1} ms",
            memory / 1e6,
            start_up * 1e3
        );
    }
    Ok(())
}
