//! NVIDIA's own assembler, which refuses the PTX that a driver would refuse.

use std::path::Path;

use fatbin_format::bundle::Bundle;

use super::{Run, command, named_by, write};

/// The oldest processor that CUDA 12 knows.
const OLDEST_SM_OF_CUDA_12: u32 = 50;

/// Assembles a file for its own target, and fails the test if it is refused.
///
/// Gives what `ptxas --verbose` says of registers, stack and shared memory, or `None` after saying that the test is
/// skipped.
pub fn assemble(ptx: &Path) -> Option<String> {
    let text = std::fs::read_to_string(ptx).unwrap();
    assemble_for(ptx, sm_of(&text))
}

/// [`assemble`] for a later GPU, as its driver would.
pub fn assemble_for(ptx: &Path, sm: u32) -> Option<String> {
    let ptxas = if sm < OLDEST_SM_OF_CUDA_12 {
        named_by("TEST_PTXAS_11")?
    } else {
        named_by("TEST_PTXAS_12")?
    };
    let folder = tempfile::tempdir().unwrap();
    let ran = command(ptxas)
        .args(["--verbose", "--gpu-name", &format!("sm_{sm}")])
        .arg("--output-file")
        .arg(folder.path().join("out.cubin"))
        .arg(ptx)
        .run()
        .succeeds();
    Some(ran.stdout + &ran.stderr)
}

/// [`assemble`] for all the PTX in a bundle, which must have some.
pub fn assemble_bundle(path: &Path) {
    let bytes = std::fs::read(path).unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    let all_ptx: Vec<_> = bundle
        .entries()
        .filter(|(id, _)| id.contains("nvptx64"))
        .collect();
    assert!(!all_ptx.is_empty(), "{path:?} has no PTX");

    let folder = tempfile::tempdir().unwrap();
    for (id, ptx) in all_ptx {
        let file = folder.path().join(format!("{id}.ptx"));
        write(&file, ptx);
        assemble(&file);
    }
}

/// The number in `.target sm_75, debug`.
fn sm_of(ptx: &str) -> u32 {
    let target = ptx
        .lines()
        .find_map(|line| line.strip_prefix(".target sm_"));
    let target = target.expect("PTX names its target");
    let digits: String = target.chars().take_while(char::is_ascii_digit).collect();
    digits.parse().unwrap()
}

#[test]
fn ptxas_reports_on_good_ptx_and_refuses_bad() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("kernel.ptx");
    let write_kernel = |name: &str| {
        let header = ".version 6.2\n.target sm_35\n.address_size 64";
        write(
            &file,
            format!("{header}\n.visible .entry {name}() {{ ret; }}\n"),
        );
    };

    write_kernel("fine");
    let (Some(own), Some(later)) = (assemble(&file), assemble_for(&file, 90)) else {
        return;
    };
    assert!(own.contains("'fine' for 'sm_35'"), "{own}");
    assert!(later.contains("'fine' for 'sm_90'"), "{later}");

    write_kernel("WARP_SZ");
    assert!(std::panic::catch_unwind(|| assemble(&file)).is_err());
}
