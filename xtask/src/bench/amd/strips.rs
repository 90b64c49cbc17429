//! The strip kernels of `cells`.

use anyhow::Result;
use fatbin_format::code_object::CodeObject;
use xshell::Shell;

use super::Objects;
use super::disassembly::Disassembly;
use crate::bench::clang;

const PROCESSORS: [&str; 3] = ["gfx90a", "gfx1030", "gfx1100"];

pub fn run(shell: &Shell) -> Result<()> {
    let objects = Objects::build(shell, "targets.toml", &PROCESSORS, |processor| {
        clang::bare(shell, "bench/peers.hip", processor)
    })?;
    for processor in PROCESSORS {
        let object = CodeObject::parse(&shell.read_binary_file(objects.ours(processor))?)?;
        let kernels = object.kernels.iter();
        for kernel in kernels.filter(|kernel| kernel.name.ends_with("_strips")) {
            let name = &kernel.name;
            let ours = Disassembly::of(shell, &objects.ours(processor), name)?;
            let clangs = Disassembly::of(shell, &objects.clangs(processor), name)?;
            println!(
                "{processor} {name}: {} instructions, {:.2} times clang's {}; {} bytes of scratch, {} flat accesses, {} 16-byte loads",
                ours.len(),
                ours.len() as f64 / clangs.len() as f64,
                clangs.len(),
                kernel.scratch_bytes.unwrap_or(0),
                ours.count(&["flat_"]),
                ours.count(&["global_load_dwordx4", "global_load_b128"]),
            );
        }
    }
    Ok(())
}
