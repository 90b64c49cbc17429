//! libFuzzer on stable Rust. The corpus starts from real files, and is kept in `target/fuzz`.

use std::fs::File;
use std::process::{Child, Command};

use anyhow::{Result, ensure};
use fatbin_format::code_object::spirv::Archive;
use fatbin_format::code_object::{Header, names};
use fatbin_format::text::{Scalar, Spec};
use fatbin_format::{Contents, PanicSites, Piece, StoredHeader, bundle};
use xshell::{Shell, cmd};

const TARGETS: [&str; 10] = [
    "target_id",
    "bundle",
    "code_object",
    "ptx",
    "spirv",
    "symbol",
    "message_pack",
    "printed",
    "short_text",
    "grid",
];
const LIMITS: [&str; 3] = ["-max_len=16384", "-timeout=10", "-rss_limit_mb=2048"];
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 -Cdebug-assertions \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

pub fn run(shell: &Shell, seconds: u32) -> Result<()> {
    let host = cmd!(shell, "rustc --print host-tuple").read()?;
    let build = cmd!(
        shell,
        "cargo build --release -p fatbin-fuzz --target {host} --target-dir target/fuzz"
    );
    build
        .envs([
            ("RUSTFLAGS", COVERAGE),
            ("CARGO_PROFILE_RELEASE_LTO", "off"),
            ("CARGO_PROFILE_RELEASE_STRIP", "none"),
        ])
        .run()?;
    seed(shell)?;

    let mut children = Vec::new();
    for target in TARGETS {
        children.push((target, start(shell, &host, target, seconds)?));
    }
    let mut has_passed = true;
    for (target, mut child) in children {
        has_passed &= child.wait()?.success();
        let log = shell.read_file(log_of(target))?;
        let summary = log.lines().last().unwrap_or_default();
        println!("{target}: {summary}");
    }
    ensure!(
        has_passed,
        "a fuzzer found something: its log and its input are in target/fuzz"
    );
    Ok(())
}

fn corpus_of(target: &str) -> String {
    format!("target/fuzz/corpus/{target}")
}

fn log_of(target: &str) -> String {
    format!("target/fuzz/{target}.log")
}

fn start(shell: &Shell, host: &str, target: &str, seconds: u32) -> Result<Child> {
    let fuzzer = cmd!(shell, "target/fuzz/{host}/release/{target}")
        .arg(corpus_of(target))
        .args(LIMITS)
        .arg(format!("-max_total_time={seconds}"))
        .arg(format!("-artifact_prefix=target/fuzz/{target}-"));
    let log = File::create(shell.current_dir().join(log_of(target)))?;
    Ok(Command::from(fuzzer).stderr(log).spawn()?)
}

fn seed(shell: &Shell) -> Result<()> {
    let add = |target: &str, name: &str, bytes: &[u8]| {
        shell.write_file(format!("{}/{name}", corpus_of(target)), bytes)
    };

    let objects = build_objects(shell)?;
    let amd = shell.read_binary_file(format!("{objects}/gfx1100.hsaco"))?;
    let nvidia = shell.read_binary_file(format!("{objects}/sm_75.ptx"))?;
    let intel = shell.read_binary_file(format!("{objects}/spirv64.a"))?;
    add("code_object", "gfx1100.hsaco", &amd)?;
    add("code_object", "spirv64.a", &intel)?;
    add("ptx", "sm_75.ptx", &nvidia)?;
    add("spirv", "spirv64.a", &intel)?;
    add(
        "spirv",
        "module.spv",
        &Archive::parse(&intel)?.modules[0].bytes,
    )?;

    let ids = [
        "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-",
        "gfx9-4-generic",
        "sm_90a",
    ];
    for id in ids {
        add("target_id", id, id.as_bytes())?;
    }
    let entries = [
        (&ids[0].parse()?, &b"one"[..]),
        (&ids[2].parse()?, &b"another"[..]),
    ];
    add("bundle", "plain", &bundle::write_plain(&entries)?)?;
    add("bundle", "compressed", &bundle::write(&entries)?)?;

    let symbol = names::mangle("lib::fold<[f32; 2], 256>");
    add("symbol", "instance", symbol.as_bytes())?;

    let contents = Contents {
        crates: vec!["square".into()],
        headers: vec![StoredHeader::new(&Header::parse(&amd)?)],
    };
    add("message_pack", "contents", &contents.to_bytes())?;
    add("message_pack", "panic_sites", &panic_sites().to_bytes())?;
    add("printed", "line", &printed_line())?;

    let short_texts = [
        ("ipc_handle", "4711-5-00c0ffee12345678"),
        ("device", "opencl:1"),
        ("checking_device", "check:64"),
        ("version", "6.2.4"),
        ("signature", "0123456789abcdef0123456789ab0400vpr"),
    ];
    for (name, text) in short_texts {
        add("short_text", name, text.as_bytes())?;
    }

    for name in ["clean", "crlf", "utf16", "wide", "trailing-spaces"] {
        let grid = shell.read_binary_file(format!("tests/grids/{name}.txt"))?;
        add("grid", name, &grid)?;
    }
    Ok(())
}

/// One for each vendor. It gives their folder.
fn build_objects(shell: &Shell) -> Result<&'static str> {
    let folder = "target/fuzz/objects";
    crate::xtask(shell)?
        .args(["build", "--offload-arch=gfx1100,sm_75,spirv64"])
        .args(["--config", "examples/square/targets.toml"])
        .args(["--out", folder])
        .ignore_stdout()
        .run()?;
    Ok(folder)
}

fn panic_sites() -> PanicSites {
    let mut sites = PanicSites::new(vec!["square".into()]);
    sites.add("src/lib.rs", 9, 5);
    sites.add_message(vec![
        Piece::Text("the index is ".into()),
        Piece::Scalar(Spec::PLAIN, Scalar::U64),
    ]);
    sites
}

/// The print buffer after `print!("{:>8.2e} {:#x?}.", 1.5_f32, [Some(7_u8)])`.
fn printed_line() -> Vec<u8> {
    let tag = |letter: u8, count: usize| ((count as u32) << 8 | u32::from(letter)).to_le_bytes();
    let format = b"{:>8.2e} {:#x?}.";
    let mut words = vec![tag(b's', format.len())];
    words.extend(format.as_chunks().0);
    words.extend([tag(b'f', 4), 1.5_f32.to_le_bytes()]);
    words.extend([
        tag(b'[', 1),
        tag(b'?', 1),
        tag(b'u', 1),
        7_u32.to_le_bytes(),
    ]);
    words.insert(0, tag(b'1', words.len()));

    let header = (words.len() as u128).to_le_bytes();
    [&header, words.as_flattened()].concat()
}
