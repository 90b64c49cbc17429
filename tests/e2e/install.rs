//! From `cargo install` to a shipped program, outside the checkout.

use std::path::Path;
use std::process::Command;

use crate::support::*;

fn cargo(folder: &Path, tool_root: &Path, arguments: &[&str]) -> Command {
    let mut cargo = command(env!("CARGO"));
    let path = format!(
        "{}:{}",
        tool_root.join("bin").display(),
        std::env::var("PATH").unwrap()
    );
    cargo
        .args(arguments)
        .current_dir(folder)
        .env("PATH", path)
        .env("CARGO_TARGET_DIR", kept("users"));
    cargo
        .env("CARGO_INSTALL_ROOT", tool_root)
        .env("CARGO_PROFILE_DEV_DEBUG", "0");
    cargo
}

/// The code blocks of the guide that begin with a `// path` line.
fn files_of_the_guide() -> impl Iterator<Item = (&'static str, &'static str)> {
    let blocks = include_str!("../../docs/guide.md")
        .split("```rust\n// ")
        .skip(1);
    blocks.map(|block| block.split("```").next().unwrap().split_once('\n').unwrap())
}

#[test]
fn installed_from_git_or_from_packages_it_makes_projects_that_work() {
    let folder = tempfile::Builder::new().prefix("a user").tempdir().unwrap();
    let (home, source) = (folder.path(), kept("source"));
    let _ = std::fs::remove_dir_all(&source);
    copy_sources(&source);
    // Cargo would take what an earlier run has built of other sources at the same place.
    for unit in std::fs::read_dir(kept("users/debug/.fingerprint"))
        .into_iter()
        .flatten()
        .flatten()
    {
        if unit.file_name().to_string_lossy().contains("fatbin") {
            std::fs::remove_dir_all(unit.path()).unwrap();
        }
    }
    let commit = "git init -q && git add . && git -c user.name=fatbin -c user.email=fatbin@localhost commit -qm test";
    command("sh")
        .args(["-c", commit])
        .current_dir(&source)
        .run()
        .succeeds();

    let (tools, url, mine) = (
        home.join("from git"),
        format!("file://{}", source.display()),
        home.join("mine"),
    );
    cargo(
        home,
        &tools,
        &[
            "install",
            "--debug",
            "--locked",
            "--git",
            &url,
            "cargo-fatbin",
        ],
    )
    .run()
    .succeeds();
    cargo(home, &tools, &["fatbin", "new", "mine"])
        .run()
        .succeeds();
    cargo(home, &tools, &["fatbin", "new", "mine"])
        .run()
        .exits(1)
        .says(&["not an empty folder"]);
    assert!(
        std::fs::read_to_string(mine.join("Cargo.toml"))
            .unwrap()
            .contains(&url)
    );
    let in_mine = |arguments: &[&str]| cargo(&mine, &tools, arguments);
    let dist = || {
        let mut dist = in_mine(&["fatbin", "dist", "--offload-arch=gfx1100,sm_75"]);
        dist.env("CARGO_BUILD_RUSTFLAGS", "--cfg from_the_user")
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        dist
    };
    in_mine(&["fatbin", "targets"])
        .run()
        .succeeds()
        .says(&["gfx1251", "gfx12-generic", "sm_35"]);
    dist().run().succeeds().omits("warning");
    command(mine.join("dist/mine")).run().prints("[5.0, 13.0]");
    in_mine(&["test"]).run().succeeds().says(&["1 passed"]);
    let on_no_device = in_mine(&["test"]).env("FATBIN_DEVICE", "nonsense").run();
    on_no_device.says(&["is not a device", "1 failed"]);

    // Each step of the guide is a kernel crate and its program.
    let files = Vec::from_iter(files_of_the_guide());
    let results = [
        "1229 primes, of which 308 end in 7",
        "[0, 306, 1, 310, 0, 1, 0, 308, 0, 303]",
    ];
    assert_eq!(files.len(), 2 * results.len());
    for (step, result) in files.chunks(2).zip(results) {
        for (path, code) in step {
            write(mine.join(path), code);
        }
        dist().run().succeeds().omits("warning");
        command(mine.join("dist/mine")).run().prints(result);
    }

    // The user's flags and profile do reach the host.
    let main = "#![allow(warnings)] fn main() { let k = fatbin::embedded!(); println!(\"{} {}\", cfg!(from_the_user), k.targets().unwrap().len()) }";
    write(mine.join("cpu/src/main.rs"), main);
    dist().run().succeeds();
    command(mine.join("dist/mine")).run().prints("true 2");

    // With a build script, plain cargo embeds the code, and `dist` still works.
    let manifest = std::fs::read_to_string(mine.join("cpu/Cargo.toml")).unwrap();
    write(
        mine.join("cpu/Cargo.toml"),
        format!("{manifest}[build-dependencies]\ncargo-fatbin.git = {url:?}\n"),
    );
    write(
        mine.join("cpu/build.rs"),
        "fn main() { cargo_fatbin::Builder::new().offload_arch(\"gfx1030\").build_script().unwrap() }",
    );
    in_mine(&["run", "--quiet"]).run().prints("false 1");
    write(
        mine.join("gpu/src/lib.rs"),
        "#![no_std] use fatbin_device as _;",
    );
    in_mine(&["run", "--quiet"]).run().says(&["has no kernel"]);

    // The packages name each other by version, and nothing may be fetched by those names.
    let (tools, unpacked) = (home.join("from packages"), home.join("unpacked"));
    cargo(&source, &tools, &["package", "--workspace", "--no-verify"])
        .run()
        .succeeds();
    let mut install = cargo(
        home,
        &tools,
        &[
            "install",
            "--debug",
            "--path",
            "unpacked/cargo-fatbin-0.1.0",
        ],
    );
    std::fs::create_dir(&unpacked).unwrap();
    for name in [
        "cargo-fatbin",
        "fatbin",
        "fatbin-device",
        "fatbin-codegen",
        "fatbin-format",
        "fatbin-macros",
    ] {
        command("tar")
            .arg("-xf")
            .arg(kept(&format!("users/package/{name}-0.1.0.crate")))
            .current_dir(&unpacked)
            .run()
            .succeeds();
        install.args(
            (name != "cargo-fatbin")
                .then(|| format!("--config=patch.crates-io.{name}.path='unpacked/{name}-0.1.0'")),
        );
    }
    install.run().succeeds();
    cargo(home, &tools, &["fatbin", "new", "My Other"])
        .run()
        .succeeds();
    cargo(
        &home.join("My Other"),
        &tools,
        &["fatbin", "build", "--offload-arch=gfx90a"],
    )
    .run()
    .succeeds();
    cargo(&home.join("My Other"), &tools, &["run", "--quiet"])
        .run()
        .prints("[5.0, 13.0]");
}

#[test]
fn the_release_workflows_of_new_projects_pass_actionlint() {
    let Some(actionlint) = tool("actionlint") else {
        return;
    };
    for flags in [&[][..], &["--python"]] {
        let folder = tempfile::tempdir().unwrap();
        let mut new = xtask(&["new", "mine"]);
        new.args(flags).current_dir(&folder).run().succeeds();
        let workflow = folder.path().join("mine/.github/workflows/release.yml");
        command(&actionlint).arg(workflow).run().succeeds();
    }
}
