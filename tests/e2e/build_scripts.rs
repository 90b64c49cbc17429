//! With `Builder::build_script`, plain cargo embeds GPU code that agrees with the host, or refuses.

use std::process::Command;

use crate::support::*;

/// What the fixtures' `build.rs` runs, which spares them compiling the builder.
#[test]
#[ignore = "the other tests run it as a build script"]
fn as_a_build_script() {
    if std::env::var_os("CARGO_CFG_TARGET_ARCH").is_some() {
        // Ends the line that the test harness has begun.
        println!();
        cargo_fatbin::Builder::new().build_script().unwrap();
    }
}

/// The text of such a `build.rs`.
pub fn build_script() -> String {
    let tests = std::env::current_exe().unwrap();
    let arguments = [
        "--exact",
        "build_scripts::as_a_build_script",
        "--ignored",
        "--nocapture",
    ];
    let run =
        format!("std::process::Command::new({tests:?}).args({arguments:?}).status().unwrap()");
    format!("fn main() {{ std::process::exit({run}.code().unwrap()) }}")
}

fn fixture(expression: &str, common: &str) -> Fixture {
    let fixture = Fixture::with_host(expression, common);
    fixture.write("host/build.rs", build_script());
    fixture
}

pub fn cargo_build(fixture: &Fixture) -> Command {
    let mut cargo = command(env!("CARGO"));
    cargo
        .args(["build", "--package=host"])
        .current_dir(fixture.path(""))
        .env("CARGO_TARGET_DIR", fixture.target(""))
        .env("CARGO_PROFILE_DEV_DEBUG", "0");
    cargo
}

#[track_caller]
fn builds(fixture: &Fixture, cargo: &mut Command, number: u32) -> Ran {
    let ran = cargo.run().succeeds();
    fixture.agrees_on(number, &fixture.target("debug/host"));
    ran
}

/// A build script that leaves the value of `expression` for `GENERATED`.
fn script(directives: &str, expression: &str) -> String {
    format!(
        "use std::{{env::var, fs}}; fn main() {{ println!({directives:?});
            fs::write(var(\"OUT_DIR\").unwrap() + \"/n\", ({expression}).to_string()).unwrap() }}"
    )
}

const GENERATED: &str = "include!(concat!(env!(\"OUT_DIR\"), \"/n\"))";

#[test]
fn all_that_the_kernels_are_made_from_is_watched() {
    let by_variable = "if option_env!(\"MORE\").is_some() { 1000 } else { 0 }";
    let fixture = fixture(
        &format!("common::N + {GENERATED} + {by_variable}"),
        &format!("pub const N: u32 = {GENERATED};"),
    );
    let data = "fs::read_to_string(\"data\").unwrap()";
    let sum = format!("{data} + &var(\"PLUS\").unwrap_or_default()");
    let directives = "cargo::rerun-if-changed=data\ncargo:rerun-if-env-changed=PLUS";
    fixture.write("build.rs", script(directives, &sum));
    fixture.write("data", "1");
    // This one names nothing, and so depends on all files of its package.
    fixture.write("common/build.rs", script("", data));
    fixture.write("common/data", "300000");
    let mut cargo = cargo_build(&fixture);
    builds(&fixture, &mut cargo, 300001);
    builds(&fixture, &mut cargo, 300001).omits("Compiling");

    fixture.write("data", "2");
    builds(&fixture, &mut cargo, 300002);
    fixture.write("common/data", "310000");
    builds(&fixture, &mut cargo, 310002);
    builds(&fixture, cargo.env("MORE", "yes"), 311002);
    builds(&fixture, cargo.env("PLUS", "+ 20"), 311022);
    fixture.write("build.rs", script(directives, "7"));
    builds(&fixture, &mut cargo, 311007);

    // Cargo misses this, and the next build for the GPU would not.
    fixture.restore("common/src/lib.rs", "#![no_std] pub const N: u32 = 320000;");
    fixture.number_is("common::N");
    cargo
        .run()
        .says(&["common/src/lib.rs has changed but has an old time", "touch"]);
    fixture.write("common/src/lib.rs", "#![no_std] pub const N: u32 = 320000;");
    builds(&fixture, &mut cargo, 320000);
}

#[test]
fn a_feature_that_the_build_script_cannot_see_is_refused() {
    let by_feature = "if cfg!(feature = \"fine\") { 2 } else { 1 }";
    let fixture = fixture(&format!("600000 + 10 * common::N + {by_feature}"), "");
    fixture.manifest_with_host("common.path = 'common'\n[features]\nfine = []");
    let common = format!("#![no_std] pub const N: u32 = {by_feature};");
    fixture.library("common", "[features]\nfine = []", &common);
    fixture.host_manifest("[features]\nfine = ['fixture/fine']");
    builds(&fixture, &mut cargo_build(&fixture), 600011);

    let refuses = |arguments: &[&str], feature| {
        let ran = cargo_build(&fixture).args(arguments).run();
        ran.exits(101).says(&[feature, "the host's Cargo.toml"]);
    };
    refuses(&["--features=fixture/fine"], "`fixture/fine`");
    // The host does not depend on this one itself.
    refuses(
        &["--package=common", "--features=common/fine"],
        "`common/fine`",
    );
    builds(
        &fixture,
        cargo_build(&fixture).arg("--features=fine"),
        600012,
    );
}

#[test]
fn the_kernel_crates_script_sees_nothing_of_the_hosts() {
    let fixture = fixture(GENERATED, "");
    let sees_a_host =
        "var(\"CARGO_CFG_TARGET_ARCH\").unwrap() == \"nvptx64\" && var(\"CARGO_CFG_UNIX\").is_ok()";
    let number =
        format!("700001 + u32::from(var(\"CARGO_FEATURE_FAST\").is_ok() || {sees_a_host})");
    fixture.write(
        "build.rs",
        script("cargo::rerun-if-changed=build.rs", &number),
    );
    fixture.host_manifest("[features]\nfast = []");
    builds(
        &fixture,
        cargo_build(&fixture).arg("--features=fast"),
        700001,
    );
}
