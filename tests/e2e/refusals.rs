//! A kernel that cannot be built is refused with its name, the target, the cause and the way out.

use crate::support::*;

const BOTH_VENDORS: &[&str] = &["gfx1100", "sm_75"];

const PING_PONG: &str = "
    #[inline(never)] fn ping(n: u32) -> u32 { if n < 2 { n } else { pong(n - 1) ^ pong(n - 2) * 3 } }
    #[inline(never)] fn pong(n: u32) -> u32 { if n < 2 { 7 } else { ping(n - 1) * 5 ^ ping(n / 2) } }
    out.set(ping(data[0]))";

/// A project with a sound kernel, and the kernel `guilty` whose body is given.
fn with_guilty_kernel(body: &str) -> Fixture {
    let fixture = Fixture::new("");
    let source = format!(
        "#![no_std] #![feature(link_llvm_intrinsics)] #![allow(warnings)] use fatbin_device::*;
        {SMALL_KERNEL}
        #[kernel] pub fn guilty(data: &[u32], mut out: Output<u32>) {{ {body} }}"
    );
    fixture.write("src/lib.rs", source);
    fixture
}

#[track_caller]
fn assert_refused(fixture: &Fixture, targets: &[&str], phrases: &[&str]) {
    for target in targets {
        fixture
            .build(&["--offload-arch", target])
            .exits(1)
            .says(&[&format!("kernel `guilty` cannot be built for {target}")])
            .says(phrases)
            .omits("innocent");
    }
}

#[test]
fn a_sort_from_core() {
    let fixture = with_guilty_kernel(
        "let mut v = [0_u32; 200];
        v.copy_from_slice(&data[..200]);
        v[..data[0] as usize].sort_unstable();
        out.set(v[9])",
    );
    assert_refused(&fixture, BOTH_VENDORS, &["insertion sort"]);
}

#[test]
fn a_function_of_c() {
    let fixture = with_guilty_kernel(
        r#"unsafe extern "C" { safe fn cbrtf(x: f32) -> f32; }
        out.set(cbrtf(data[0] as f32) as u32)"#,
    );
    assert_refused(&fixture, BOTH_VENDORS, &["`cbrtf`", "fatbin_device::math"]);
}

#[test]
fn a_call_through_a_pointer() {
    let fixture = with_guilty_kernel(
        "let steps: [fn(u32) -> u32; 3] = [|x| x + 1, |x| x * 3, |x| x / 7];
        out.set(steps[data[0] as usize](data[1]))",
    );
    assert_refused(&fixture, BOTH_VENDORS, &["through a pointer", "generics"]);
}

#[test]
fn recursion_is_named_for_every_target() {
    let fixture = with_guilty_kernel(PING_PONG);
    let phrases = [
        "it recurses",
        "::guilty::ping`",
        "::guilty::pong`",
        "Use a loop",
    ];
    assert_refused(&fixture, BOTH_VENDORS, &phrases);

    // This version cannot tell a driver that the stack's size is unknown.
    fixture.write(
        "targets.toml",
        "kernels = '.'\nhost = '.'\ntargets = [{ id = 'gfx900', code-object-version = 4 }]",
    );
    fixture.build(&[]).exits(1).says(&phrases);
}

#[test]
fn a_stack_past_the_processors_limit() {
    let fixture = with_guilty_kernel(
        "let mut bytes = [0_u8; 600_000];
        for &at in data { bytes[at as usize] += 1 }
        out.set(bytes[data[0] as usize].into())",
    );
    for (target, limit) in [("gfx900", 131056), ("gfx1100", 262136), ("sm_75", 524288)] {
        let limit = format!("a thread may have {limit}");
        assert_refused(&fixture, &[target], &[&limit, "Keep large arrays"]);
    }
}

#[test]
fn a_crash_of_llvm_leaves_the_last_output() {
    let fixture = with_guilty_kernel("out.set(data[0])");
    fixture.build(&[]).succeeds();
    let before = files_in(&fixture.path("out"));

    let source = std::fs::read_to_string(fixture.path("src/lib.rs")).unwrap();
    let sine = r#"unsafe extern "C" { #[link_name = "llvm.sin.f64"] safe fn sin(x: f64) -> f64; }
        out.set(sin(data[0].into()) as u32)"#;
    fixture.write("src/lib.rs", source.replace("out.set(data[0])", sine));
    assert_refused(
        &fixture,
        BOTH_VENDORS,
        &["LLVM crashed", "use `fatbin_device`"],
    );
    assert!(files_in(&fixture.path("out")) == before);
}

#[test]
fn a_crate_without_kernels() {
    Fixture::new("")
        .build(&[])
        .exits(1)
        .says(&["has no kernel"]);
}
