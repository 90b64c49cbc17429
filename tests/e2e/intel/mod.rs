//! SPIR-V, and OpenCL. What runs here runs on Intel's runtime for the CPU, which is a real driver.

mod building;
mod choosing;
mod running;

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::*;

static RANDOM_KERNELS: LazyLock<PathBuf> =
    LazyLock::new(|| quickly_built("tests/random", "random-kernels"));

/// With that runtime as its only driver, and an empty cache. `None` after saying that the test is skipped.
pub fn machine() -> Option<Machine> {
    let vendors = named_by("TEST_INTEL_OPENCL")?;
    let machine = Machine::new().with("FATBIN_OPENCL_LIBRARY", "");
    Some(
        machine
            .with("OCL_ICD_VENDORS", vendors.display())
            .with_path("FATBIN_CACHE_DIR", "cache"),
    )
}

/// The same, with [`pose.c`](./pose.c) in front of the driver.
fn posing_machine() -> Option<Machine> {
    let machine = machine()?.with_path("FATBIN_OPENCL_LIBRARY", "pose.so");
    let mut compiler = command("cc");
    compiler.args([
        "-shared",
        "-fPIC",
        "tests/e2e/intel/pose.c",
        "-Wl,--no-as-needed",
        "-l:libOpenCL.so.1",
        "-o",
    ]);
    compiler.arg(machine.path("pose.so")).run().succeeds();
    Some(machine)
}
