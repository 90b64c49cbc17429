//! The examples and the self-test, each of which checks its own result.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::*;

/// Each is built once, so that no test replaces a program while another runs it.
pub static EXAMPLES: LazyLock<[PathBuf; 5]> = LazyLock::new(|| {
    ["square", "saxpy", "peer-copy", "matmul", "mandelbrot"]
        .map(|name| quickly_built(&format!("examples/{name}"), name))
});
pub static PIPELINE: LazyLock<PathBuf> =
    LazyLock::new(|| quickly_built("examples/pipeline", "pipeline"));
pub static TWO_LIBRARIES: LazyLock<PathBuf> =
    LazyLock::new(|| shipped("examples/two-libraries", "two-libraries"));
pub static SELF_TEST: LazyLock<PathBuf> = LazyLock::new(|| shipped("tests/selftest", "selftest"));

#[test]
fn ptxas_takes_the_examples() {
    let has_ptx = |example: &&PathBuf| !example.ends_with("square");
    for example in EXAMPLES.iter().filter(has_ptx) {
        assemble_bundle(&example.with_extension("hipfb"));
    }
}

#[test]
fn ptxas_takes_the_self_test() {
    assemble_bundle(&SELF_TEST.with_extension("hipfb"));
}

#[test]
fn the_self_test_refuses_a_misspelt_check() {
    let ran = Machine::new().run(&*SELF_TEST, &["rows", "sume"]);
    ran.exits(1).says(&["`sume` is no check", "sums"]);
}

#[test]
fn the_self_test_skips_a_check_that_needs_a_larger_gpu() {
    let machine = Machine::new().hip(604, &[gpu("gfx1100")]);
    let ran = machine.run(&*SELF_TEST, &["huge-primitives"]);
    ran.succeeds()
        .says(&["hip:0 huge-primitives: skipped: it needs 72 GB"]);
}

#[test]
fn the_examples_are_right_on_the_cpu() {
    let machine = Machine::new();
    for example in &*EXAMPLES {
        machine
            .command(example)
            .current_dir(machine.path(""))
            .run()
            .succeeds()
            .says(&["right"]);
    }
    assert!(
        std::fs::read(machine.path("mandelbrot.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );

    for (arch, target) in [
        ("gfx942:sramecc+:xnack-", "gfx9-4-generic:sramecc+:xnack-"),
        ("gfx950:sramecc-:xnack-", "gfx9-4-generic:sramecc-:xnack-"),
        ("gfx942:sramecc+:xnack+", "gfx9-4-generic:xnack+"),
    ] {
        let machine = Machine::new().hip(604, &[gpu(arch)]);
        machine
            .checked(&mut machine.command(kept("dist/square/square")))
            .succeeds()
            .says(&[&format!("target {target}\n")]);
    }
    let machine = machine.hip(604, &[gpu("gfx1100"), gpu("gfx1030")]);
    machine
        .checked(&mut machine.command(kept("dist/peer-copy/peer-copy")))
        .succeeds()
        .says(&["to hip:1"]);
    assert!(machine.log("call").contains(&"hipMemcpyPeerAsync".into()));
}

#[test]
fn the_self_test_passes_on_several_stand_in_devices_at_once() {
    let machine = Machine::new()
        .hip(604, &[gpu("gfx90a:sramecc+:xnack-"), gpu("gfx1101")])
        .cuda(1300, &[gpu("sm_90"), gpu("sm_61")]);
    // The stand-in runs the CPU's code, whose wave size is not the one that `ids` expects, and in which
    // `panic-spin` would wait for ever.
    let checks = [
        "rows",
        "arguments",
        "sums",
        "atomics",
        "shared",
        "integers",
        "floats",
        "casts",
        "atomic-ops",
        "float-atomics",
        "contention",
        "messages",
        "names",
        "exports",
        "local-atomics",
        "local-arrays",
        "registers",
        "panics",
        "panic-calls",
        "panic-order",
        "panic-loop",
        "panic-cause",
        "buffers",
        "streams",
        "threads",
        "peers",
        "parts",
    ];
    let ran = machine
        .checked(machine.command(&*SELF_TEST).args(checks))
        .succeeds();
    assert_eq!(ran.stdout.matches(": ok").count(), 4 * checks.len());
}

#[test]
fn the_builder_works_as_a_library() {
    let builder = cargo_fatbin::Builder::new()
        .config(root().join("examples/peer-copy/targets.toml"))
        .locked(true);
    let builder = builder.offload_arch("gfx1030").offload_arch("sm_75");
    let folder = tempfile::tempdir().unwrap();
    let program = builder.dist(folder.path()).unwrap();
    assert!(builder.bundle().unwrap() == std::fs::read(program.with_extension("hipfb")).unwrap());
    let machine = Machine::new().hip(604, &[gpu("gfx1030")]);
    machine
        .checked(&mut machine.command(program))
        .succeeds()
        .says(&["target gfx1030", "right"]);

    let error = builder.offload_arch("gfx0130").bundle().unwrap_err();
    assert!(
        error.to_string().contains("did you mean gfx1030?"),
        "{error}"
    );
}
