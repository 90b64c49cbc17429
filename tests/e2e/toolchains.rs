//! Each Rust that we support builds the committed `targets.toml`, and an unfit one is refused.

use std::path::Path;

use fatbin_format::processor::AMD;

use crate::support::*;

/// A driver compiles PTX for any later GPU, and this stands for those.
const RECENT_SM: u32 = 90;

#[test]
fn the_default_rust_builds_every_target() {
    assemble_bundle(&cells().with_extension("hipfb"));
}

#[test]
fn the_next_stable_rust_builds_every_target() {
    if let Some(toolchain) = named_by("TEST_NEXT_RUST") {
        build_every_target(&toolchain, "next-rust");
    }
}

#[test]
fn the_nightly_builds_every_target() {
    if let Some(toolchain) = named_by("TEST_NIGHTLY_RUST") {
        build_every_target(&toolchain, "nightly-rust");
    }
}

/// `folder` is the toolchain's own target folder, so that it makes no other test rebuild.
fn build_every_target(toolchain: &Path, folder: &str) {
    let out = tempfile::tempdir().unwrap();
    let build = |arguments: &[&str]| {
        xtask(&["build", "--out"])
            .arg(out.path())
            .args(arguments)
            .env("RUSTC", toolchain.join("bin/rustc"))
            .env("CARGO", toolchain.join("bin/cargo"))
            .env("CARGO_TARGET_DIR", kept(folder))
            .run()
            .succeeds();
    };
    build(&[]);

    let files = files_in(out.path());
    let amd_objects = files.keys().filter(|name| name.ends_with(".hsaco"));
    assert_eq!(amd_objects.count(), AMD.len(), "{:?}", files.keys());
    for name in ["sm_35.ptx", "sm_75.ptx"] {
        let ptx = out.path().join(name);
        assemble(&ptx);
        assemble_for(&ptx, RECENT_SM);
    }

    // The self-test uses far more of `core`, and of LLVM.
    build(&[
        "--config=tests/selftest/targets.toml",
        "--offload-arch=gfx1100,sm_35",
    ]);
    assemble(&out.path().join("sm_35.ptx"));
}

#[test]
fn an_unfit_toolchain_is_refused_at_once_with_the_remedy() {
    let fixture = Fixture::new(SMALL_KERNEL);
    let rustc = fixture.path("rustc");
    let build = || {
        fixture
            .command(&[])
            .env("RUSTC", &rustc)
            .env("FATBIN_CACHE_DIR", fixture.path("cache"))
            .run()
            .exits(1)
            .omits("ompiling")
    };
    write_script(&rustc, "echo 'release: 1.93.1'");
    build().says(&["rustc 1.93.1 is too old", "rustup update"]);
    write_script(
        &rustc,
        "if [ \"$2\" = sysroot ]; then echo /nowhere; else exec rustc \"$@\"; fi",
    );
    build().says(&["install the package `rust-src`"]);

    // Under rustup it is added; this one only records that it was asked.
    write_script(
        &rustc,
        "if [ \"$2\" = sysroot ]; then echo /nowhere/toolchains/mine; else exec rustc \"$@\"; fi",
    );
    write_script(&fixture.path("bin/rustup"), "echo \"asked to $*\" >&2");
    let path = format!(
        "{}:{}",
        fixture.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let ran = fixture
        .command(&[])
        .env("RUSTC", &rustc)
        .env("FATBIN_CACHE_DIR", fixture.path("cache"))
        .env("PATH", path)
        .run();
    ran.exits(1)
        .says(&["asked to component add rust-src --toolchain mine"]);
}

#[test]
fn a_rust_without_a_shared_llvm_is_refused_at_once_with_the_remedy() {
    let fixture = Fixture::new(SMALL_KERNEL);
    let sysroot = fixture.path("static-rust");
    fixture.write(
        "static-rust/lib/rustlib/src/rust/library/core/src/lib.rs",
        "",
    );
    // A script loads no more of LLVM than a rustc that has it built in.
    let rustc = sysroot.join("bin/rustc");
    let script =
        format!("if [ \"$2\" = sysroot ]; then echo {sysroot:?}; else exec rustc \"$@\"; fi");
    write_script(&rustc, &script);
    fixture
        .command(&[])
        .env("RUSTC", &rustc)
        .run()
        .exits(1)
        .says(&["offers no LLVM", "use a toolchain from rustup"])
        .omits("ompiling");
}

#[test]
fn a_change_of_toolchain_rebuilds() {
    let Some(next) = named_by("TEST_NEXT_RUST") else {
        return;
    };
    let fixture = Fixture::new(SMALL_KERNEL);
    fixture.build(&[]).succeeds();
    fixture
        .command(&[])
        .env("RUSTC", next.join("bin/rustc"))
        .env("CARGO", next.join("bin/cargo"))
        .run()
        .succeeds()
        .says(&["compiling 2 of 2"]);
}
