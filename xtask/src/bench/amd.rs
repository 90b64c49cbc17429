use anyhow::Result;
use fatbin_format::code_object::CodeObject;
use xshell::{Shell, cmd};

const PROCESSORS: [&str; 3] = ["gfx90a", "gfx1030", "gfx1100"];

pub fn run(shell: &Shell) -> Result<()> {
    let folder = tempfile::tempdir()?;
    crate::xtask(shell)?
        .args(["build", "--offload-arch", &PROCESSORS.join(","), "--out"])
        .arg(folder.path())
        .ignore_stdout()
        .run()?;
    for processor in PROCESSORS {
        let (ours, theirs) = (
            folder.path().join(format!("{processor}.hsaco")),
            folder.path().join("clang.co"),
        );
        super::clang(shell, processor)
            .arg("-o")
            .arg(&theirs)
            .run()?;
        let object = CodeObject::parse(&shell.read_binary_file(&ours)?)?;
        for kernel in object
            .kernels
            .iter()
            .filter(|kernel| kernel.name.ends_with("_strips"))
        {
            let name = &kernel.name;
            let [ours, theirs] = [&ours, &theirs].map(|file| {
                cmd!(
                    shell,
                    "llvm-objdump-22 -d --disassemble-symbols={name} {file}"
                )
                .read()
            });
            let (ours, theirs) = (ours?, theirs?);
            let (count, peer) = (instructions(&ours, ""), instructions(&theirs, ""));
            println!(
                "{processor} {name}: {count} instructions, {:.2} times clang's {peer}; {} bytes of scratch, {} flat accesses, {} 16-byte loads",
                count as f64 / peer as f64,
                kernel.scratch_bytes.unwrap_or(0),
                instructions(&ours, "flat_"),
                instructions(&ours, "global_load_dwordx4")
                    + instructions(&ours, "global_load_b128"),
            );
        }
    }
    Ok(())
}

/// Without the padding.
fn instructions(disassembly: &str, prefix: &str) -> usize {
    let all = disassembly
        .lines()
        .filter_map(|line| line.strip_prefix('\t'));
    all.filter(|line| {
        line.starts_with(prefix)
            && !["s_nop", "s_code_end", "\t"]
                .iter()
                .any(|padding| line.starts_with(padding))
    })
    .count()
}
