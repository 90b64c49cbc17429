//! The host's `unsafe` code under AddressSanitizer, which also sees the stand-in's copies.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::examples::SELF_TEST;
use crate::support::*;

const HOST: &str = "x86_64-unknown-linux-gnu";

/// With `--target`, the flag reaches neither macros nor build scripts.
static SANITIZED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = kept("sanitized");
    let mut cargo = command("cargo");
    cargo.args(["build", "--locked", "--package=selftest", "--target", HOST]);
    cargo.arg("--target-dir").arg(&folder);
    cargo.env("RUSTC_BOOTSTRAP", "1");
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Zsanitizer=address");
    cargo.run().succeeds();
    folder.join(HOST).join("debug/selftest")
});

/// Those of the run time, and of each way in which the CPU runs a kernel.
const CHECKS: [&str; 20] = [
    "rows",
    "arguments",
    "sums",
    "shared",
    "panics",
    "buffers",
    "streams",
    "threads",
    "peers",
    "peer-views",
    "views",
    "copies",
    "fills",
    "pool",
    "relay",
    "awaiting",
    "graphs",
    "graph-loans",
    "reopened",
    "borrowed",
];

fn passes_on(machine: &Machine, devices: usize) {
    let mut self_test = machine.command(&*SANITIZED);
    self_test.env("SELFTEST_CODE", SELF_TEST.with_extension("hipfb"));
    // The program keeps its drivers and its threads until it ends.
    self_test.env("ASAN_OPTIONS", "detect_leaks=0:allocator_may_return_null=1");
    let ran = machine.checked(self_test.args(CHECKS)).succeeds();
    assert_eq!(ran.stdout.matches(": ok").count(), devices * CHECKS.len());
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it builds for x86-64")]
fn the_run_time_touches_only_its_own_memory() {
    let mut help = command(&*SANITIZED);
    help.arg("rows").env("ASAN_OPTIONS", "help=1");
    help.run().says(&["Available flags for AddressSanitizer"]);

    passes_on(&Machine::new(), 1);
    let with_gpus = Machine::new()
        .hip(604, &[gpu("gfx1100"), gpu("gfx1101")])
        .cuda(1300, &[gpu("sm_90")]);
    passes_on(&with_gpus, 3);
}
