//! Cargo's configuration and variables mean to `cargo fatbin` what they mean to cargo.

use crate::support::*;

const KERNEL: &str = "#[kernel] pub fn fill(mut out: Output<u32>) { out.set(1) }";

#[test]
fn the_hosts_flags_come_from_included_files_and_matching_tables() {
    let fixture = Fixture::with_host("100001", "");
    // A wrapper that fails in the host's build shows the flags, and spares a build with them.
    let wrapper = fixture.path("wrapper");
    write_script(
        &wrapper,
        "case \"$*\" in *--remap-path-prefix*) echo \"$*\" >&2; exit 1;; esac; exec \"$@\"",
    );
    let flags_with = |included: &str| {
        fixture.write(".cargo/more/flags.toml", included);
        let own = "include = ['more/flags.toml', { path = 'absent.toml', optional = true }]\n\
                   build.rustflags = ['--cfg=own']";
        fixture.write(".cargo/config.toml", own);
        let mut dist = fixture.dist();
        dist.env("RUSTC_WRAPPER", &wrapper)
            .env_remove("RUSTFLAGS")
            .run()
            .exits(1)
    };
    flags_with("build.rustflags = ['--cfg=included']").says(&["--cfg=included --cfg=own"]);
    flags_with("target.'cfg(unix)'.rustflags = '--cfg=matching'\ntarget.'cfg(windows)'.rustflags = '--cfg=other'")
        .says(&["--cfg=matching"])
        .omits("--cfg=other")
        .omits("--cfg=own");
}

#[test]
fn build_std_does_not_reach_the_gpu_code() {
    let fixture = Fixture::new(KERNEL);
    fixture.write(".cargo/config.toml", "unstable.build-std = ['core']");
    fixture
        .build(&["--offload-arch=sm_75"])
        .succeeds()
        .omits("Compiling core");

    // A nightly cargo obeys the file, whatever it is told.
    let nightly = fixture.path("nightly");
    write_script(&nightly, "echo 'release: 1.97.0-nightly'");
    let ran = fixture.command(&[]).env("RUSTC", nightly).run();
    ran.exits(1).says(&["set CARGO_UNSTABLE_BUILD_STD"]);
}

#[test]
fn the_configured_compiler_and_number_of_jobs_are_used() {
    let fixture = Fixture::new(KERNEL);
    write_script(&fixture.path("tools/rustc"), "echo 'release: 1.60.0'");
    fixture.write(".cargo/config.toml", "build.rustc = 'tools/rustc'");
    let mut build = fixture.command(&[]);
    build
        .env_remove("RUSTC")
        .run()
        .exits(1)
        .says(&["rustc 1.60.0 is too old"]);

    fixture.write(".cargo/config.toml", "");
    build
        .env("CARGO_BUILD_JOBS", "0")
        .run()
        .exits(1)
        .says(&["CARGO_BUILD_JOBS is \"0\""]);
}

#[test]
fn a_target_folder_may_be_relative_and_have_braces() {
    let fixture = Fixture::new(KERNEL);
    let mut build = fixture.command(&["--offload-arch=sm_75"]);
    build.env("CARGO_TARGET_DIR", "{built}").run().succeeds();
    assert!(fixture.path("src/{built}/fatbin").exists());
}

#[test]
fn sources_that_are_vendored_outside_the_workspace_leave_no_path() {
    let fixture = Fixture::with_host("800001", "");
    fixture.kernels(
        "pub fn value() -> u32 { 800001 + u32::from(core::hint::black_box(far::FILE).is_empty()) }
        #[kernel] pub fn fill(mut out: Output<u32>) { out.set(800001) }",
    );
    fixture.manifest_with_host("far = { version = '1', registry = 'elsewhere' }");
    let vendored = tempfile::Builder::new()
        .prefix("vendored")
        .tempdir()
        .unwrap();
    let far = vendored.path().join("far");
    write(
        far.join("Cargo.toml"),
        "[package]\nname = 'far'\nversion = '1.0.0'\nedition = '2024'",
    );
    write(
        far.join("src/lib.rs"),
        "#![no_std] pub const FILE: &str = file!();",
    );
    write(far.join(".cargo-checksum.json"), "{\"files\":{}}");
    let name = vendored.path().file_name().unwrap().to_str().unwrap();
    fixture.write(
        ".cargo/config.toml",
        format!(
            "registries.elsewhere.index = 'file:///nowhere'\n\
             source.original = {{ registry = 'file:///nowhere', replace-with = 'vendored' }}\n\
             source.vendored.directory = '../{name}'"
        ),
    );
    fixture.ships(800001);
    let program = std::fs::read(fixture.path("dist/host")).unwrap();
    let program = String::from_utf8_lossy(&program);
    assert!(program.contains("far/src/lib.rs") && !program.contains(name));
}
