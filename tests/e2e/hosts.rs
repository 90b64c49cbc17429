//! Releases for other machines than the one that builds.

use crate::support::*;

const ARM: &str = "aarch64-unknown-linux-gnu";
const ARM_COMPILER: &str = "aarch64-linux-gnu-gcc";

#[test]
fn the_arm_release_runs_and_uses_vectors() {
    let tools = ["qemu-aarch64", ARM_COMPILER, "llvm-objdump-22"].map(tool);
    if tools.contains(&None) || rust_target(ARM).is_none() {
        return;
    }
    let (mut dist, release) = cells_for(ARM);
    dist.run().succeeds();
    assert_eq!(manifest_in(&release)["host"]["triple"], ARM);
    for device in ["auto", "check:64"] {
        let mut qemu = Machine::new().command("qemu-aarch64");
        qemu.args(["-L", "/usr/aarch64-linux-gnu"])
            .arg(release.join("cells"));
        qemu.arg(grid("square.txt")).env("FATBIN_DEVICE", device);
        qemu.run().prints("989");
    }

    // A grid is read by comparing 16 bytes at once with `@`.
    let mut objdump = command("llvm-objdump-22");
    objdump.arg("--disassemble").arg(release.join("cells"));
    let code = objdump.run().succeeds().stdout;
    let spreads_the_roll = |line: &str| line.contains("movi") && line.ends_with(".16b, #0x40");
    assert!(code.lines().any(spreads_the_roll));
}

#[test]
fn the_release_for_an_old_glibc_runs_under_that_glibc() {
    let (Some(_), Some(glibc)) = (tool("cargo-zigbuild"), named_by("TEST_GLIBC_2_17")) else {
        return;
    };
    let (mut dist, release) = cells_for("x86_64-unknown-linux-gnu.2.17");
    unoptimised(&mut dist).run().succeeds();
    assert_eq!(manifest_in(&release)["host"]["glibc_floor"], "2.17");
    let count = |program: &std::path::Path| {
        let mut loader = Machine::new().command(glibc.join("ld-2.17.so"));
        loader.arg("--library-path").arg(&glibc);
        loader.arg(program).arg(grid("square.txt")).run()
    };
    count(&release.join("cells")).prints("989");
    assert_ne!(count(cells()).code, Some(0), "this glibc is not old");

    // It still loads a driver, and on a later glibc.
    let machine = Machine::new().hip(604, &[gpu("gfx1100")]);
    let mut cells = machine.command(release.join("cells"));
    let ran = machine.checked(cells.arg(grid("square.txt")));
    ran.prints("989").says(&["hip:0"]);
}

#[test]
fn the_hosts_of_the_list_share_one_device_build() {
    if tool(ARM_COMPILER).and(rust_target(ARM)).is_none() {
        return;
    }
    let fixture = Fixture::with_host("common::NUMBER", "pub const NUMBER: u32 = 4711;");
    let here = "x86_64-unknown-linux-gnu";
    let list = format!("hosts = ['{here}', ' {}']", ARM.to_uppercase());
    fixture.write(
        "targets.toml",
        format!("kernels = '.'\nhost = 'host'\ntargets = ['sm_75']\n{list}"),
    );
    let ran = fixture.dist().arg("--json").run().succeeds();
    assert_eq!(ran.stderr.matches("compiling 1 of 1 targets").count(), 1);
    let [ours, arms] = [here, ARM].map(|host| manifest_in(&fixture.path("dist").join(host)));
    assert_eq!(ours["bundle"], arms["bundle"]);
    assert_eq!(ran.json(), serde_json::json!([ours, arms]));
    fixture.agrees_on(4711, &fixture.path("dist").join(here).join("host"));

    // A feature that only one host turns on reaches that host's GPU code alone.
    let source =
        "#![no_std] pub const NUMBER: u32 = if cfg!(feature = \"arm\") { 8128 } else { 4711 };";
    fixture.library("common", "[features]\narm = []", source);
    fixture.host_manifest(&format!(
        "[target.{ARM}.dependencies]\ncommon = {{ path = '../common', features = ['arm'] }}"
    ));
    fixture.dist().run().succeeds();
    for (host, number) in [(here, " 4711;"), (ARM, " 8128;")] {
        let program = fixture.path("dist").join(host).join("host");
        let mut inspect = fixture.xtask(&["inspect", "--extract=out"]);
        inspect.arg(program).run().succeeds();
        assert!(fixture.ptx("sm_75").contains(number), "{host}");
    }

    // If one host fails, no release changes.
    let before = files_in(&fixture.path("dist").join(here));
    let source = "#![no_std] pub const NUMBER: u32 = 5; #[cfg(target_arch = \"aarch64\")] compile_error!(\"no\");";
    fixture.write("common/src/lib.rs", source);
    fixture.dist().run().exits(1);
    assert_eq!(files_in(&fixture.path("dist").join(here)), before);
}

#[test]
fn a_host_that_cannot_be_built_or_could_load_no_driver_is_refused_at_once() {
    let fixture = Fixture::with_host("1", "");
    let refused = |dist: &mut std::process::Command| dist.run().exits(1).omits("ompiling");
    let way_out = "--target x86_64-unknown-linux-gnu.2.17";
    let cases: [(&str, &[&str]); 10] = [
        ("x86_64-unknown-linux-musl", &["never load", way_out]),
        ("aarch64-apple-darwin", &["for Linux and Windows"]),
        ("i686-unknown-linux-gnu", &["64-bit"]),
        ("x86_64-pc-window-gnu", &["has no target", "target-list"]),
        ("../windows", &["is not a Rust target"]),
        ("x86_64-pc-windows-gnu.2.17", &["has no glibc"]),
        ("x86_64-unknown-linux-gnu.2.5", &["gnu.2.17, or a later"]),
        ("x86_64-unknown-linux-gnu.2.28.1", &["no glibc \"2.28.1\""]),
        (
            "aarch64-pc-windows-msvc",
            &["target.aarch64-pc-windows-msvc.linker"],
        ),
        (
            "x86_64-unknown-linux-gnu,powerpc64le-unknown-linux-gnu",
            &[
                "Rust's library for it",
                "apt install gcc-powerpc64le-linux-gnu",
            ],
        ),
    ];
    for (host, phrases) in cases {
        refused(fixture.dist().args(["--target", host])).says(phrases);
    }
    refused(fixture.dist().env("CARGO_BUILD_TARGET", cases[0].0)).says(&[way_out]);
    refused(
        fixture
            .dist()
            .env("RUSTFLAGS", "-Ctarget-feature=+crt-static"),
    )
    .says(&[way_out]);

    let mut folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    folders.retain(|folder| !folder.join("cargo-zigbuild").exists());
    let mut dist = fixture.dist();
    dist.env("PATH", std::env::join_paths(folders).unwrap());
    // Rustup's proxies may be in the same folder.
    dist.env(
        "RUSTC",
        std::path::Path::new(env!("CARGO")).with_file_name("rustc"),
    );
    refused(dist.args(way_out.split(' '))).says(&["pip install cargo-zigbuild"]);

    for (list, phrase) in [
        ("'windows'", "not a Rust target"),
        ("'a-b', 'A-B'", "listed twice"),
    ] {
        fixture.write(
            "targets.toml",
            format!("targets = ['sm_75']\nhosts = [{list}]"),
        );
        refused(&mut fixture.dist()).says(&["targets.toml:2:", phrase]);
    }
}
