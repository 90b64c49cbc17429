//! Never stale, never more than needed, and nothing of the host's settings in the GPU code.

use fatbin_format::code_object::CodeObject;

use crate::support::*;

/// With a real call, so that a symbol name of the crate is in the PTX.
const KERNEL: &str = "#[inline(never)] fn put(mut out: Output<u32>, value: u32) { out.set(value) }
    #[kernel] pub fn fill(out: Output<u32>) { put(out, helper::value() + if cfg!(feature = \"more\") { 5000 } else { 0 }) }";

fn fixture() -> Fixture {
    let fixture = Fixture::new(KERNEL);
    fixture.manifest("helper.path = 'helper'\n[features]\nmore = []");
    fixture.library("helper", "", "#![no_std] pub fn value() -> u32 { 710000 }");
    fixture.build(&[]).succeeds().says(&["compiling 2 of 2"]);
    fixture
}

#[test]
fn each_change_rebuilds_what_it_touches_and_no_more() {
    let fixture = fixture();
    let has = |number| {
        String::from_utf8(fixture.object("sm_75.ptx"))
            .unwrap()
            .contains(number)
    };
    fixture
        .build(&["--locked", "--offline"])
        .succeeds()
        .omits("ompiling");

    fixture.library("helper", "", "#![no_std] pub fn value() -> u32 { 720000 }");
    fixture.build(&[]).succeeds().omits("Compiling fatbin");
    assert!(has("720000"));
    fixture
        .build(&["--features", "more"])
        .succeeds()
        .omits("Compiling helper");
    assert!(has("725000"));
    fixture.kernels(&KERNEL.replace("{ 0 }", "{ 1 }"));
    fixture.build(&[]).succeeds().omits("Compiling helper");
    assert!(has("720001"));

    fixture.write(
        "targets.toml",
        "kernels = '.'\nhost = '.'\ntargets = [{ id = 'gfx1100', wave-size = 64 }, 'sm_75']",
    );
    fixture
        .build(&[])
        .succeeds()
        .says(&["compiling 1 of 2"])
        .omits("Compiling");
    fixture.write("out/mine.hsaco", "the user's");
    fixture
        .build(&["--offload-arch=sm_75"])
        .succeeds()
        .omits("ompiling");
    assert_eq!(
        files_in(&fixture.path("out"))
            .into_keys()
            .collect::<Vec<_>>(),
        [".fatbin-objects", "mine.hsaco", "sm_75.ptx"]
    );
}

#[test]
fn the_hosts_settings_do_not_reach_the_gpu_code() {
    let fixture = fixture();
    let expected = files_in(&fixture.path("out"));
    let poison = "-Ctarget-cpu=native";
    let wrapper = fixture.path("wrapper");
    write_script(
        &wrapper,
        "case \"$*\" in *--emit=*) exit 1;; esac; exec \"$@\"",
    );
    let wrapper = wrapper.to_str().unwrap();
    fixture.write(
        ".cargo/config.toml",
        format!(
            "build.rustflags = ['{poison}']\nbuild.rustc-wrapper = '{wrapper}'\nprofile.release.overflow-checks = true\n\
             profile.release.package.'*'.opt-level = 1"
        ),
    );
    let variables = [
        ("RUSTFLAGS", poison),
        ("CARGO_ENCODED_RUSTFLAGS", poison),
        ("CARGO_BUILD_RUSTFLAGS", poison),
        ("CARGO_TARGET_AMDGCN_AMD_AMDHSA_RUSTFLAGS", poison),
        ("RUSTC_WRAPPER", wrapper),
        ("RUSTC_WORKSPACE_WRAPPER", wrapper),
        ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
        ("CARGO_PROFILE_RELEASE_DEBUG", "2"),
        ("CARGO_PROFILE_RELEASE_LTO", "thin"),
        ("CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_OPT_LEVEL", "1"),
        ("CARGO_INCREMENTAL", "1"),
    ];
    fixture.forget_objects();
    fixture.kernels(KERNEL);
    fixture
        .command(&["--jobs=1"])
        .envs(variables)
        .run()
        .succeeds()
        .says(&["compiling 2 of 2"]);
    assert!(files_in(&fixture.path("out")) == expected);
}

#[test]
fn a_damaged_cache_is_repaired_and_a_failed_build_keeps_the_last_output() {
    let fixture = fixture();
    let expected = files_in(&fixture.path("out"));
    let cached = fixture.target("fatbin/objects/fixture/gfx1100.cached");
    let mut bytes = std::fs::read(&cached).unwrap();
    bytes[3000] ^= 1;
    write(cached, bytes);
    fixture.build(&[]).succeeds().says(&["compiling 1 of 2"]);
    assert!(files_in(&fixture.path("out")) == expected);

    fixture.kernels("broken");
    fixture.build(&[]).exits(1);
    assert!(files_in(&fixture.path("out")) == expected);
}

#[test]
fn code_from_another_version_of_the_kernel_crate_is_refused_at_load() {
    let fixture = Fixture::new("");
    copy_sources(&fixture.path("copy"));
    // Not in a kernel, nor even in a file that has one.
    let source = std::fs::read_to_string(root().join("gpu/src/lib.rs")).unwrap();
    fixture.write(
        "copy/gpu/src/lib.rs",
        source + "/// New.\npub const NEW: u32 = 1;\n",
    );
    fixture
        .build(&["--config=../copy/targets.toml", "--offload-arch=gfx1100"])
        .succeeds();
    let machine = Machine::new()
        .hip(604, &[gpu("gfx1100")])
        .shipping_objects(&[fixture.object("gfx1100.hsaco")]);
    machine
        .count(&["--require-gpu"])
        .exits(1)
        .says(&["another version of the kernel crate"]);
    assert!(machine.log("load").is_empty());
}

/// The test above shows that a program refuses a signature other than its own.
#[test]
fn each_version_of_the_kernel_crate_and_of_its_types_has_its_own_signature() {
    let fixture = Fixture::new("");
    let device = root().join("crates/fatbin-device");
    let types = |inner_fields: &str| {
        let plain = "#[derive(Clone, Copy, fatbin_device::Plain)] #[repr(C)] pub struct";
        fixture.library(
            "types",
            &format!("[dependencies]\nfatbin-device.path = {device:?}"),
            &format!("#![no_std] {plain} Inner {{ {inner_fields} }} {plain} Outer([Inner; 2]);"),
        );
    };
    types("x: u32, y: u32");
    fixture.manifest("types.path = 'types'\n[lib]\npath = 'root.rs'\n[features]\nmore = []");
    fixture.write(
        "root.rs",
        "#![no_std] pub mod outer { pub mod nested; }
        #[fatbin_device::kernel] pub fn by_value(_: types::Outer) {}
        #[fatbin_device::kernel] pub fn in_a_buffer(_: &[types::Outer]) {}",
    );
    fixture.write("outer/nested.rs", "pub const TEXT: &str = \"a b\";");

    let signatures = |features: &str| {
        fixture
            .build(&["--offload-arch=sm_75", features])
            .succeeds();
        let object = CodeObject::parse(&fixture.object("sm_75.ptx")).unwrap();
        ["by_value", "in_a_buffer"].map(|kernel| object.signatures[kernel].clone())
    };
    let mut seen = Vec::from(signatures("--features="));
    let mut unnoticed = Vec::new();
    let mut expect_new = |change: &'static str| {
        for signature in signatures("--features=more") {
            if seen.contains(&signature) {
                unnoticed.push(change);
            }
            seen.push(signature);
        }
    };
    expect_new("a feature");
    fixture.write("outer/nested.rs", "pub const TEXT: &str = \"a  b\";");
    expect_new("a nested module");
    types("y: u32, x: u32");
    expect_new("the order of fields");
    types("y: u32, x: f32");
    expect_new("the type of a field");
    assert_eq!(unnoticed, [""; 0]);
}
