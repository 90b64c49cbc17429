//! Real programs on the real driver.

use std::fs;

use super::{RANDOM_KERNELS, machine, posing_machine};
use crate::examples::{EXAMPLES, PIPELINE, SELF_TEST, TWO_LIBRARIES};
use crate::support::*;

#[test]
fn cells_counts_with_both_kernels() {
    let Some(machine) = machine() else { return };
    let square = grid("square.txt");
    for kernel in ["cell", "strip"] {
        let arguments = [
            square.to_str().unwrap(),
            "--device=opencl:0",
            "--kernel",
            kernel,
        ];
        machine
            .cells(&arguments)
            .prints("989")
            .says(&["opencl:0", "target spirv64"]);
        machine
            .cells(&[&arguments[..], &["--until-stable"]].concat())
            .prints("5264");
    }
}

#[test]
fn the_self_test_passes() {
    let Some(machine) = machine() else { return };
    let ran = machine
        .with("FATBIN_DEVICE", "opencl:0")
        .run(&*SELF_TEST, &[]);
    ran.succeeds()
        .says(&["opencl:0 sort: ok", "opencl:0 missed-barrier: ok"]);
}

#[test]
fn waves_may_have_8_or_32_lanes() {
    let Some(machine) = machine() else { return };
    let machine = machine
        .with("FATBIN_DEVICE", "opencl:0")
        .with_path("SELFTEST_CODE", "out/spirv64.a");
    let folder = root().join("tests/selftest");
    // It is built from the same crate, so that must be done first.
    let _ = &*SELF_TEST;
    for size in [8, 32] {
        let list = format!(
            "kernels = {folder:?}\nhost = {folder:?}\ntargets = [{{ id = 'spirv64', wave-size = {size} }}]"
        );
        write(machine.path("targets.toml"), list);
        let mut build = xtask(&["build", "--config"]);
        build
            .arg(machine.path("targets.toml"))
            .arg("--out")
            .arg(machine.path("out"))
            .run()
            .succeeds();
        let listing = xtask(&["inspect"]).arg(machine.path("out/spirv64.a")).run();
        listing.says(&[&format!("wave size {size},")]);

        let checks = ["ids", "waves", "blocks", "sums", "compact", "sort"];
        let ran = machine.run(&*SELF_TEST, &checks).succeeds();
        assert_eq!(ran.stdout.matches(": ok").count(), checks.len(), "{ran:?}");
    }
}

#[test]
fn the_examples_are_right() {
    let Some(machine) = machine() else { return };
    let machine = machine.with("FATBIN_DEVICE", "opencl:*");
    // That one takes only GPUs.
    let examples = EXAMPLES
        .iter()
        .filter(|example| !example.ends_with("peer-copy"));
    for example in examples.chain([&*PIPELINE, &*TWO_LIBRARIES]) {
        machine
            .run(example, &[])
            .succeeds()
            .says(&["opencl:0", "right"]);
    }
    let Some(machine) = posing_machine() else {
        return;
    };
    let ran = machine
        .with("POSE_1000", "4")
        .run(kept("dist/peer-copy/peer-copy"), &[]);
    ran.succeeds().says(&["from opencl:0", "right"]);
}

#[test]
fn random_kernels_agree_with_the_cpu() {
    let Some(machine) = machine() else { return };
    let ran = machine
        .with("FATBIN_DEVICE", "opencl:0")
        .run(&*RANDOM_KERNELS, &[]);
    ran.prints("16 kernels agree on opencl:0 and on the CPU");
}

#[test]
fn without_f64_only_the_kernels_that_use_it_are_refused() {
    let Some(machine) = posing_machine() else {
        return;
    };
    let machine = machine
        .with("FATBIN_DEVICE", "opencl:0")
        .with("POSE_WITHOUT", "cl_khr_fp64");
    machine
        .run(&*SELF_TEST, &["floats", "shared", "reduce"])
        .exits(1)
        .says(&[
            "kernel `floats_f64` uses `f64`, which opencl:0",
            "use `f32` there",
            "shared: ok",
            "reduce: ok",
        ]);
}

#[test]
fn a_buffer_past_the_limit_is_refused_with_it() {
    let Some(machine) = posing_machine() else {
        return;
    };
    let machine = machine
        .with("FATBIN_DEVICE", "opencl:0")
        .with("POSE_1010", "800000");
    let ran = machine.run(&*SELF_TEST, &["buffers"]).exits(1);
    ran.says(&[
        "a buffer on opencl:0 may have 8388352 bytes",
        "split the data",
    ]);

    // A check that cannot keep to the limit is no failure of the device.
    let ran = machine.run(&*SELF_TEST, &["huge-pool"]).succeeds();
    ran.says(&["huge-pool: skipped: a buffer on opencl:0 may have"]);
}

#[test]
fn a_gpu_is_asked_for_exact_division_and_for_offsets_past_4_gib_if_it_has_them() {
    let options = |floats, largest_buffer| {
        let machine = posing_machine()?.with("POSE_1000", "4");
        let machine = machine
            .with("POSE_101B", floats)
            .with("POSE_1010", largest_buffer);
        machine.count(&["--device=opencl:0"]).prints("34");
        machine.log("options").pop()
    };
    let Some(least) = options("7", "100000000") else {
        return;
    };
    assert_eq!(least, "-cl-std=CL2.0");
    let most = options("87", "100000001").unwrap();
    assert!(
        most.contains("correctly-rounded-divide-sqrt") && most.contains("greater-than-4GB"),
        "{most}"
    );
}

#[test]
fn compiled_code_is_kept_for_its_driver_and_a_bad_cache_costs_only_time() {
    let Some(machine) = posing_machine() else {
        return;
    };
    let compiles = |machine: &Machine| {
        machine.count(&["--device=opencl:0"]).prints("34");
        machine.log("compile").len()
    };
    let kernels = compiles(&machine);
    assert!(kernels > 0);
    assert_eq!(compiles(&machine), 0);

    for entry in fs::read_dir(machine.path("cache/opencl")).unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        write(path, bytes);
    }
    assert_eq!(compiles(&machine), kernels);
    assert_eq!(compiles(&machine), 0);

    // The driver's version is now `2`.
    let machine = machine.with("POSE_102D", "32");
    assert_eq!(compiles(&machine), kernels);

    // No user can make a folder in a file.
    let machine = machine.with_path("FATBIN_CACHE_DIR", "pose.so/cache");
    assert_eq!(compiles(&machine), kernels);
}
