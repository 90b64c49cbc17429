//! The compiler of the AMD peers.

use xshell::{Cmd, Shell, cmd};

/// Compiles the HIP in `source` to a code object.
pub fn with_headers<'a>(shell: &'a Shell, source: &str, processor: &str) -> Cmd<'a> {
    let flags = ["-O3", "--cuda-device-only", "--no-gpu-bundle-output"];
    let clang = cmd!(
        shell,
        "clang-22 -x hip {flags...} --offload-arch={processor} {source}"
    );
    clang.quiet()
}

/// The same, with neither headers nor libraries.
pub fn bare<'a>(shell: &'a Shell, source: &str, processor: &str) -> Cmd<'a> {
    with_headers(shell, source, processor).args(["-nogpuinc", "-nogpulib"])
}
