//! Libraries that ship their own kernels.

use std::path::Path;

use fatbin_format::bundle::Bundle;
use serde_json::{Value, json};

use crate::build_scripts::{build_script, cargo_build};
use crate::examples::TWO_LIBRARIES;
use crate::support::*;

fn each(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

#[test]
fn a_program_and_two_libraries_work_on_one_buffer() {
    let program = &*TWO_LIBRARIES;
    Machine::new()
        .command(program)
        .run()
        .succeeds()
        .says(&["cpu", "right"]);
    let machine = Machine::new().cuda(1300, &[gpu("sm_90")]);
    machine
        .checked(&mut machine.command(program))
        .succeeds()
        .says(&["cuda:0", "right"]);
    // Each bundle is loaded once, and only when the last has launched a kernel.
    let mut calls = machine.log("call");
    calls.retain(|call| ["cuModuleLoadData", "cuLaunchKernel"].contains(&call.as_str()));
    calls.dedup();
    assert_eq!(
        (calls.len(), machine.log("load").len()),
        (6, 3),
        "{calls:?}"
    );

    let manifest = manifest_in(program.parent().unwrap());
    let libraries = &manifest["libraries"];
    assert_eq!(
        each(libraries, "package"),
        json!(["fatbin-primitives", "smooth"])
    );
    for bundle in [&manifest, &libraries[0], &libraries[1]] {
        assert_eq!(
            each(&bundle["objects"], "target"),
            json!(["gfx90a", "gfx1100", "sm_75", "spirv64"])
        );
    }
    let inspected = xtask(&["inspect"]).arg(program).run().succeeds();
    inspected.says(&["make_noise", "middle_of_three", "move_keys"]);
}

#[test]
fn a_program_without_kernels_uses_a_gpu_that_its_libraries_have_code_for() {
    let program = shipped("examples/no-kernels", "no-kernels");
    let machine = Machine::new().hip(604, &[gpu("gfx1100"), gpu("gfx1030")]);
    let ran = machine.checked(&mut machine.command(&program)).succeeds();
    ran.says(&["running on hip:1", "target gfx1030", "right"]);

    let machine = machine.hip(604, &[gpu("gfx1100")]);
    let ran = machine.checked(&mut machine.command(&program)).succeeds();
    ran.says(&[
        "running on cpu",
        "for the library `smooth`",
        "\"gfx1100\",",
        "right",
    ]);
}

/// An application with a kernel of its own, and in `elsewhere` a library whose kernel writes `8000 + base::N`.
///
/// The library's workspace has 1 for that number, and the application's patches it to 2.
fn with_library(elsewhere: &Path) -> Fixture {
    let fixture = Fixture::with_host("123456", "");
    let crates = root().join("crates");
    let (device, macros) = (crates.join("fatbin-device"), crates.join("fatbin-macros"));
    for (folder, number) in [(elsewhere.join("base"), 1), (fixture.path("patched"), 2)] {
        write(
            folder.join("Cargo.toml"),
            "[package]\nname = 'base-of-the-fixture'\nversion = '1.0.0'\nedition = '2024'",
        );
        write(
            folder.join("src/lib.rs"),
            format!("#![no_std] pub const N: u32 = {number};"),
        );
    }
    let manifest = format!(
        "[package]\nname = 'library'\nedition = '2024'\n[workspace]\n[dependencies]
        fatbin-device.path = {device:?}\nfatbin-macros.path = {macros:?}
        base = {{ package = 'base-of-the-fixture', version = '1' }}
        [patch.crates-io]\nbase-of-the-fixture.path = '../base'"
    );
    let source = format!(
        "#![no_std] {AS_FATBIN}
        pub const VALUE: u32 = 8000 + base::N;
        #[fatbin_device::kernel] pub fn its_own(mut out: fatbin_device::Output<u32>) {{ out.set(VALUE) }}
        #[cfg(unix)] pub fn bundle() -> &'static [u8] {{ fatbin_macros::embedded!() }}"
    );
    let library = elsewhere.join("library");
    write(library.join("Cargo.toml"), manifest);
    write(library.join("src/lib.rs"), source);
    write(library.join("build.rs"), build_script());
    write(
        library.join("targets.toml"),
        "kernels = '.'\nhost = '.'\ntargets = ['sm_35']",
    );

    fixture.host_manifest(&format!("library.path = {library:?}"));
    let main = r#"fn main() {
        std::fs::write("bundle", [library::bundle(), fatbin_macros::embedded!()].concat()).unwrap();
        println!("{}", library::VALUE);
    }"#;
    fixture.write("host/src/main.rs", [AS_FATBIN, main].concat());
    fixture.manifest_with_host("[patch.crates-io]\nbase-of-the-fixture.path = 'patched'");
    fixture
}

/// Runs the program, checks that its CPU has the patched number, and gives the text of each bundle's PTX.
fn ptx_of(fixture: &Fixture, program: &Path) -> Vec<String> {
    command(program)
        .current_dir(fixture.path(""))
        .run()
        .prints("8002");
    let bytes = std::fs::read(fixture.path("bundle")).unwrap();
    let text_of = |bundle: Bundle| {
        let objects = bundle.entries();
        objects
            .map(|(_, ptx)| String::from_utf8_lossy(ptx).into_owned())
            .collect()
    };
    Bundle::parse_all(&bytes)
        .map(|bundle| text_of(bundle.unwrap()))
        .collect()
}

#[test]
fn a_library_is_built_with_the_applications_patches_and_its_source_is_left_alone() {
    let elsewhere = tempfile::tempdir().unwrap();
    let fixture = with_library(elsewhere.path());
    cargo_build(&fixture).arg("--offline").run().succeeds();
    let [library] = &ptx_of(&fixture, &fixture.target("debug/host"))[..] else {
        panic!("only the library has a build script")
    };
    assert!(
        library.contains(" 8002;") && library.contains(".target sm_35"),
        "{library}"
    );
    cargo_build(&fixture)
        .arg("--frozen")
        .run()
        .succeeds()
        .omits("Compiling");

    fixture
        .dist()
        .run()
        .succeeds()
        .says(&["the library `library`"]);
    let [library, own] = &ptx_of(&fixture, &fixture.path("dist/host"))[..] else {
        panic!("each has a bundle")
    };
    assert!(
        library.contains(" 8002;") && library.contains(".target sm_75"),
        "{library}"
    );
    assert!(
        own.contains(" 123456;") && !own.contains("its_own"),
        "{own}"
    );
    let files = std::fs::read_dir(elsewhere.path().join("library")).unwrap();
    assert_eq!(files.count(), 4);

    // No build script can see this patch.
    let patch = format!(
        "patch.crates-io.base-of-the-fixture.path={:?}",
        elsewhere.path().join("base")
    );
    let ran = cargo_build(&fixture).args(["--config", &patch]).run();
    ran.exits(101).says(&[
        "the host has `base-of-the-fixture` from",
        "patched/src/lib.rs",
    ]);
}
