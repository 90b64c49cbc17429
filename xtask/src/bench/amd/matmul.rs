//! The kernel of `examples/matmul`: how it reaches shared memory, and what its barriers do to the caches.

use std::collections::BTreeMap;

use anyhow::Result;
use xshell::Shell;

use super::Objects;
use super::disassembly::Disassembly;
use crate::bench::clang;

const PROCESSORS: [&str; 5] = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];
const KERNEL: &str = "multiply";

pub fn run(shell: &Shell) -> Result<()> {
    let config = "examples/matmul/targets.toml";
    let objects = Objects::build(shell, config, &PROCESSORS, |processor| {
        clang::bare(shell, "bench/matmul.hip", processor)
    })?;
    for processor in PROCESSORS {
        let ours = Disassembly::of(shell, &objects.ours(processor), KERNEL)?;
        let clangs = Disassembly::of(shell, &objects.clangs(processor), KERNEL)?;
        let our_loop = ours.loop_with_most(&["s_barrier"])?;
        let clangs_loop = clangs.loop_with_most(&["s_barrier"])?;
        let in_clangs = clangs_loop.cache_operations();
        let mut only_in_ours = our_loop.cache_operations();
        only_in_ours.retain(|operation, _| !in_clangs.contains_key(operation));

        println!(
            "{processor} matmul's loop: {} flat accesses; cache operations that clang's lacks: {}",
            our_loop.count(&["flat_"]),
            list(&only_in_ours)
        );
        println!("  our loop:       {}", summary(&our_loop));
        println!("  clang's loop:   {}", summary(&clangs_loop));
        println!("  our kernel:     {}", summary(&ours));
        println!("  clang's kernel: {}", summary(&clangs));
    }
    Ok(())
}

fn summary(code: &Disassembly) -> String {
    format!(
        "{} instructions, {} flat accesses, {} ds accesses; cache operations: {}",
        code.len(),
        code.count(&["flat_"]),
        code.count(&["ds_"]),
        list(&code.cache_operations()),
    )
}

fn list(operations: &BTreeMap<&str, usize>) -> String {
    if operations.is_empty() {
        return "none".into();
    }
    let entries: Vec<_> = operations
        .iter()
        .map(|(operation, count)| format!("{count} x {operation}"))
        .collect();
    entries.join(", ")
}
