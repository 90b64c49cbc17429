//! `dist/` is reproducible, whole, and takes nothing of the user's.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::*;

fn dist(out: &Path, targets: &str) -> Command {
    let mut command = xtask(&[
        "dist",
        "--config=examples/matmul/targets.toml",
        "--offload-arch",
        targets,
        "--out",
    ]);
    unoptimised(&mut command).arg(out);
    command
}

#[test]
fn another_path_job_count_and_a_cold_cache_give_the_same_bytes() {
    let expected = files_in(cells().parent().unwrap());
    let folder = tempfile::Builder::new()
        .prefix("else where")
        .tempdir()
        .unwrap();
    copy_sources(folder.path());
    let mut build = xtask(&["dist", "--jobs=3", "--locked"]);
    build
        .current_dir(folder.path())
        .env("CARGO_TARGET_DIR", folder.path().join("built"))
        .env("FATBIN_CACHE_DIR", folder.path().join("cache"));
    build
        .run()
        .succeeds()
        .says(&["compiling `core`", "42 targets"])
        .omits("warning");

    let mut found = files_in(&folder.path().join("dist"));
    assert!(found.remove(".gitignore").is_some());
    assert_eq!(
        String::from_utf8_lossy(&found["manifest.json"]),
        String::from_utf8_lossy(&expected["manifest.json"])
    );
    assert!(found == expected);
    let executable = String::from_utf8_lossy(&found["cells"]);
    for local in [
        root().to_str().unwrap(),
        ".cargo/",
        ".rustup",
        "registry/src",
    ] {
        assert!(!executable.contains(local), "{local}");
    }
}

#[test]
fn the_manifest_and_the_checksums_are_true_and_strip_does_no_harm() {
    let folder = cells().parent().unwrap();
    command("sha256sum")
        .args(["--check", "SHA256SUMS"])
        .current_dir(folder)
        .run()
        .succeeds()
        .says(&["cells: OK", "cells.hipfb: OK"]);
    let manifest: serde_json::Value =
        serde_json::from_slice(&files_in(folder)["manifest.json"]).unwrap();
    assert_eq!(manifest["format_version"], 1);
    command("rustc")
        .arg("-V")
        .run()
        .says(&[manifest["toolchain"]["rustc"].as_str().unwrap()]);
    command("readelf")
        .arg("-V")
        .arg(cells())
        .run()
        .says(&[&format!(
            "GLIBC_{} ",
            manifest["host"]["glibc_floor"].as_str().unwrap()
        )]);

    let machine = Machine::new()
        .hip(604, &[gpu("gfx1100")])
        .with_file("object", object_of("gfx900"));
    command("sha256sum")
        .arg(machine.path("object"))
        .run()
        .says(&[manifest["objects"][0]["sha256"].as_str().unwrap()]);
    command("strip")
        .arg(cells())
        .arg("-o")
        .arg(machine.path("stripped"))
        .run()
        .succeeds();
    machine
        .command(machine.path("stripped"))
        .arg(grid("clean.txt"))
        .run()
        .prints("34")
        .says(&["hip:0"]);
}

#[test]
fn a_kill_a_full_disk_or_a_second_build_leaves_one_whole_release() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    write(out.join("notes.txt"), "the user's");
    let releases = ["gfx90a", "gfx908,gfx90a"].map(|targets| {
        dist(&out, targets).run().succeeds();
        files_in(&out)
    });
    assert!(releases[0] != releases[1] && releases[0].len() == 5);
    let is_whole = || releases.contains(&files_in(&out));

    let start = Instant::now();
    dist(&out, "gfx90a").run().succeeds();
    let duration = start.elapsed().min(std::time::Duration::from_secs(4));
    xtask(&["inspect"])
        .arg(out.join("matmul"))
        .run()
        .says(&["gfx90a"])
        .omits("gfx908");
    for (eighths, targets) in (1..9).zip(["gfx908,gfx90a", "gfx90a"].iter().cycle()) {
        let mut child = dist(&out, targets)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(duration * eighths / 8);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(is_whole());
    }
    std::thread::scope(|scope| {
        for targets in ["gfx90a", "gfx908,gfx90a"] {
            let mut build = dist(&out, targets);
            scope.spawn(move || build.run().succeeds());
        }
    });
    assert!(is_whole());

    // The host is built already, so the limit on file sizes strikes when the release is written.
    dist(&folder.path().join("warm"), "gfx908").run().succeeds();
    let full = dist(&out, "gfx908");
    let mut limited = command("sh");
    unoptimised(&mut limited)
        .args(["-c", "trap '' XFSZ; ulimit -f 1000; exec \"$@\"", "sh"])
        .arg(full.get_program())
        .args(full.get_args())
        .run()
        .exits(1);
    assert!(is_whole());

    // Beside a subfolder the files are replaced one by one, and a foreign file of the same name is not.
    write(out.join("more/notes.txt"), "the user's");
    dist(&out, "gfx90a").run().succeeds();
    assert!(files_in(&out) == releases[0] && out.join("more/notes.txt").exists());
    write(folder.path().join("web/manifest.json"), "{}");
    dist(&folder.path().join("web"), "gfx90a")
        .run()
        .exits(1)
        .says(&["manifest.json is not a file that fatbin wrote"]);
    assert_eq!(
        files_in(&folder.path().join("web"))
            .into_values()
            .collect::<Vec<_>>(),
        [b"{}"]
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
}
