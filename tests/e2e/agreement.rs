//! The host and the GPU code of one release come from the same features and the same source.

use crate::support::*;

const BY_FEATURE: &str =
    "pub const N: u32 = if cfg!(feature = \"fine\") { 600002 } else { 600001 };";

#[test]
fn a_feature_that_the_host_gives_a_dependency_reaches_the_gpu_unless_it_needs_std() {
    let fixture = Fixture::with_host("common::N + common::inner::N", "");
    let with_std = "#[cfg(any(feature = \"std\", feature = \"plot\"))] extern crate std;";
    fixture.library(
        "common",
        "[dependencies]\ninner.path = '../inner'\n[features]\nfine = []\nplot = []\nstd = []\nfull = ['std', 'fine']",
        &format!("#![no_std] pub use inner; {with_std} {BY_FEATURE}"),
    );
    fixture.library(
        "inner",
        "[features]\nfine = []",
        &format!("#![no_std] {BY_FEATURE}"),
    );
    fixture.host_manifest(
        "common = { path = '../common', features = ['full', 'plot'] }\n\
         inner = { path = '../inner', features = ['fine'] }",
    );
    fixture.ships(1200004).omits("error");
    fixture.ships(1200004).omits("trying").omits("ompiling");

    fixture.host_manifest("common = { path = '../common', features = ['std'] }");
    fixture.ships(1200002).omits("trying");
}

#[test]
fn a_feature_of_a_downloaded_crate_reaches_the_gpu() {
    let fixture = Fixture::with_host("700001", "");
    fixture.host_manifest("libm = { version = '0.2', features = ['unstable-public-internals'] }");
    fixture.library("common", "[dependencies]\nlibm = '0.2'", "#![no_std]");
    fixture.build(&[]).succeeds();
    // The feature makes this module public.
    fixture.write("common/src/lib.rs", "#![no_std] pub use libm::support;");
    fixture.build(&[]).succeeds();
}

#[test]
fn a_feature_that_chooses_code_and_cannot_reach_the_gpu_is_refused() {
    let fixture = Fixture::with_host("common::N", "");
    let source = format!("#![no_std] #[cfg(feature = \"fine\")] extern crate std; {BY_FEATURE}");
    fixture.library("common", "[features]\nfine = []", &source);
    fixture.host_manifest("common = { path = '../common', features = ['fine'] }");
    let refusal = [
        "`common/fine`",
        "common/src/lib.rs",
        "does not compile for GPUs",
    ];
    fixture.dist().run().exits(1).says(&refusal);

    fixture.write("common/src/lib.rs", format!("#![no_std] {BY_FEATURE}"));
    fixture.ships(600002);

    // A macro's features decide code too.
    let number = "use proc_macro::TokenStream as T; #[proc_macro] pub fn n(_: T) -> T { N.to_string().parse().unwrap() }";
    let source = format!("{number} {}", BY_FEATURE.replace("pub ", ""));
    fixture.library(
        "common",
        "[lib]\nproc-macro = true\n[features]\nfine = []",
        &source,
    );
    fixture.number_is("common::n!()");
    fixture
        .dist()
        .run()
        .exits(1)
        .says(&["`common/fine`", "the kernel crate's Cargo.toml"]);
}

#[test]
fn a_file_that_comes_back_with_an_old_time_is_built_for_both() {
    let common = |number| format!("#![no_std] pub const N: u32 = {number};");
    let fixture = Fixture::with_host(
        "common::N + include!(concat!(env!(\"OUT_DIR\"), \"/n\"))",
        "",
    );
    fixture.write("common/src/lib.rs", common(500000));
    fixture.write("data", "1");
    fixture.write(
        "build.rs",
        "fn main() { println!(\"cargo::rerun-if-changed=data\");
            std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/n\", std::fs::read(\"data\").unwrap()).unwrap() }",
    );
    fixture.ships(500001);

    // The GPU's build alone sees the edit.
    fixture.write("common/src/lib.rs", common(510000));
    fixture.build(&[]).succeeds();
    fixture.restore("common/src/lib.rs", &common(500000));
    fixture.ships(500001);

    // Neither does, and it is a build script that reads it.
    fixture.restore("data", "2");
    fixture.ships(500002).omits("Compiling common");
    fixture.ships(500002).omits("ompiling");

    // The stale library would not even do for its user.
    fixture.restore("common/src/lib.rs", &common(520000).replace(" N", " NEW"));
    fixture.number_is("common::NEW");
    fixture.ships(520000);

    let main = std::fs::read_to_string(fixture.path("host/src/main.rs")).unwrap();
    fixture.restore(
        "host/src/main.rs",
        &main.replace("fixture::value()", "\"restored\""),
    );
    fixture.dist().run().succeeds();
    let mut host = command(fixture.path("dist/host"));
    host.current_dir(fixture.path("host"))
        .run()
        .prints("restored");
}

#[test]
fn a_file_that_is_saved_between_the_two_builds_is_refused() {
    let fixture = Fixture::with_host("common::N", "pub const N: u32 = 400001;");
    fixture.write(
        "host/build.rs",
        "fn main() { std::fs::write(\"../common/src/lib.rs\", \"#![no_std] pub const N: u32 = 400002;\").unwrap() }",
    );
    fixture
        .dist()
        .run()
        .exits(1)
        .says(&["common/src/lib.rs has changed during the build"]);
    fixture.ships(400002);
}

#[test]
fn a_library_of_kernels_may_have_features_for_the_host_alone() {
    let fixture = Fixture::with_host("common::value()", "");
    let device = root().join("crates/fatbin-device");
    fixture.library(
        "common",
        &format!("[dependencies]\nfatbin-device.path = {device:?}\n[features]\nplot = []"),
        "#![no_std] #[cfg(feature = \"plot\")] extern crate std;
        pub fn value() -> u32 { 900001 }
        #[fatbin_device::kernel] pub fn clear(mut out: fatbin_device::Output<u32>) { out.set(0) }",
    );
    fixture.ships(900001);
    fixture.host_manifest("common = { path = '../common', features = ['plot'] }");
    fixture.ships(900001);
}
