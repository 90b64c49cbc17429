//! What a kernel's author does all day: `run`, `test`, `bench`, `check` and `asm`, and the warning of spills.

use fatbin_format::bundle::Bundle;
use serde_json::Value;

use crate::support::*;

/// Prints the size of the bundle that it was built with.
const MEASURE: &str =
    r#"println!("{} bytes of {}", fatbin_macros::embedded!().len(), fixture::value());"#;

/// Keeps 160 sums alive through a loop.
const HUNGRY: &str = "pub fn hungry(thread: Thread, values: &[[f32; 160]], mut out: Output<[f32; 160]>) {
    let mut sums = values[thread.index()];
    for row in values {
        macro_rules! add { ($($at:expr),*) => { $(for i in $at..$at + 8 { sums[i] = sums[i] * row[0] + row[1] })* } }
        add!(0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152);
    }
    out.set(sums)
}";

#[test]
fn tests_and_benchmarks_get_the_code_for_this_machine() {
    let fixture = Fixture::with_host("4711", "");
    let tests =
        format!("#[test] fn measures() {{ {MEASURE} }} #[test] fn fails() {{ assert_eq!(1, 2) }}");
    fixture.write("host/tests/mine.rs", [AS_FATBIN, &tests].concat());
    fixture.write(
        "host/benches/speed.rs",
        format!("{AS_FATBIN} fn main() {{ {MEASURE} }}"),
    );
    fixture.host_manifest("[[bench]]\nname = 'speed'\nharness = false");
    let on = |machine: &Machine, arguments: &[&str]| {
        let mut xtask = machine.command(env!("CARGO_BIN_EXE_xtask"));
        xtask
            .arg("dev")
            .args(arguments)
            .current_dir(fixture.path(""));
        xtask.env("CARGO_TARGET_DIR", fixture.target("")).run()
    };
    fixture.dist().run().succeeds();
    let bytes = &manifest_in(&fixture.path("dist"))["bundle"]["bytes"];
    let as_shipped = format!("{bytes} bytes of 4711");
    let list = "kernels = '.'\nhost = 'host'\ntargets = ['gfx1100', 'sm_35', 'sm_75']";
    fixture.write("targets.toml", list);

    let machine = Machine::new().cuda(1200, &[gpu("sm_86")]);
    let measuring = ["test", "measures", "--", "--nocapture"];
    let ran = on(&machine, &measuring).succeeds();
    ran.says(&[&as_shipped, "1 passed", "Doc-tests fixture"]);
    assert_eq!(on(&machine, &["test", "--test=mine"]).code, Some(101));
    on(&machine, &["test", "--no-run"])
        .succeeds()
        .omits("passed");
    on(&machine, &["bench", "--bench=speed"]).prints(&as_shipped);
    let ran = on(&Machine::new(), &measuring).succeeds();
    ran.says(&["no GPU code is built", "1 passed"])
        .omits(&as_shipped);
}

#[test]
fn run_builds_for_this_machine_alone() {
    let fixture = Fixture::with_host("4711", "");
    let list =
        "kernels = '.'\nhost = 'host'\ntargets = ['gfx1100', 'gfx1102', 'gfx11-generic', 'sm_75']";
    fixture.write("targets.toml", list);
    let main = "fn main() { std::fs::write(std::env::args().nth(1).unwrap(), fatbin_macros::embedded!()).unwrap() }";
    fixture.write("host/src/main.rs", [AS_FATBIN, main].concat());

    let machine = Machine::new().hip(604, &[gpu("gfx1102")]);
    let mut run = machine.command(env!("CARGO_BIN_EXE_xtask"));
    run.args(["run", "--", "its bundle"]);
    run.current_dir(fixture.path(""));
    run.env("CARGO_TARGET_DIR", fixture.target(""));
    run.run().succeeds();

    let bytes = std::fs::read(fixture.path("its bundle")).unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    let mut ids = Vec::from_iter(bundle.entries().map(|(id, _)| id));
    ids.retain(|id| !id.starts_with("host-"));
    assert_eq!(ids, ["hipv4-amdgcn-amd-amdhsa--gfx1102"]);
}

#[test]
fn check_gives_each_error_once_with_its_place_and_makes_no_code() {
    let fixture = Fixture::new(SMALL_KERNEL);
    let messages = |code| {
        let mut check = fixture.xtask(&["dev", "check", "--message-format=json"]);
        let ran = check.run().exits(code);
        let parse = |line| serde_json::from_str::<Value>(line).unwrap();
        let mut lines: Vec<_> = ran.stdout.lines().map(parse).collect();
        let last = lines.pop().unwrap();
        assert_eq!(
            (&last["reason"], &last["success"]),
            (&"build-finished".into(), &(code == 0).into())
        );
        // As an editor reads them.
        let read = |line| serde_json::from_value::<cargo_metadata::Message>(line).unwrap();
        let diagnostic = |message| match message {
            cargo_metadata::Message::CompilerMessage(message) => message.message,
            other => panic!("{other:?}"),
        };
        let diagnostics = lines.into_iter().map(read).map(diagnostic);
        let placed = diagnostics.filter(|diagnostic| !diagnostic.spans.is_empty());
        let describe = |diagnostic: cargo_metadata::diagnostic::Diagnostic| {
            let span = &diagnostic.spans[0];
            assert!(span.file_name.ends_with("src/lib.rs"));
            format!(
                "{}:{} {}",
                span.line_start, span.column_start, diagnostic.message
            )
        };
        placed.map(describe).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(messages(0), "");
    assert!(!fixture.target("fatbin/objects").exists());

    fixture.kernels(&format!("fn idle() {{}}\n{SMALL_KERNEL}"));
    assert_eq!(messages(0), "4:4 function `idle` is never used");
    fixture.kernels(&format!("extern crate std;\n{SMALL_KERNEL}"));
    assert_eq!(messages(1), "4:1 can't find crate for `std`");

    fixture.kernels(
        "fn up(n: u32) -> u32 { if n < 2 { n } else { up(n - 1) ^ up(n - 2) } }\n\
         #[kernel] pub fn climb(n: u32, mut out: Output<u32>) { out.set(up(n)) }",
    );
    let refusal = messages(1);
    assert!(
        refusal.starts_with("5:18 kernel `climb`") && refusal.contains("recurses"),
        "{refusal}"
    );
    let ran = fixture.xtask(&["dev", "check"]).run().exits(1);
    assert_eq!(ran.says(&["recurses"]).stdout, "");
}

#[test]
fn asm_shows_the_instructions_that_are_shipped() {
    let fixture = Fixture::new(&format!(
        "{SMALL_KERNEL} #[kernel] pub fn halve(x: f32, mut out: Output<f32>) {{ out.set(x * 0.5) }}"
    ));
    let list = "kernels = '.'\nhost = '.'\ntargets = [{ id = 'gfx1100', wave-size = 64 }, 'sm_75']";
    fixture.write("targets.toml", list);
    let asm = |arguments: &[&str]| fixture.xtask(&["dev", "asm"]).args(arguments).run();
    fixture.build(&[]).succeeds();

    let ptx = asm(&["7.5", "fixture::halve"])
        .succeeds()
        .omits("innocent")
        .stdout;
    assert!(ptx.contains("mul.rn.f32") && fixture.ptx("sm_75").contains(&ptx));
    asm(&["gfx90a"]).succeeds().says(&["innocent:", "halve:"]);
    asm(&["gfx1100", "half"])
        .exits(1)
        .says(&["one of halve, innocent"]);
    asm(&["gfx110X-all"]).exits(1).says(&["several targets"]);

    let text = asm(&["GFX1100", "halve"]).succeeds().omits("innocent");
    let text = text
        .says(&["v_mul_f32", ".amdhsa_wavefront_size32 0"])
        .stdout;
    let Some(shipped) = fixture.disassembly("gfx1100.hsaco") else {
        return;
    };
    let (_, shipped) = shipped.split_once("<halve>:").unwrap();
    let operations = |code: &str| -> Vec<String> {
        let words = code
            .lines()
            .filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next());
        words
            .filter(|word| !word.starts_with(['.', ';']))
            .map(String::from)
            .collect()
    };
    let shown = operations(&text);
    assert_eq!(operations(shipped)[..shown.len()], shown);
}

#[test]
fn a_spill_is_warned_of_with_a_remedy_that_works() {
    let fixture = Fixture::new(&format!("{SMALL_KERNEL} #[kernel] {HUNGRY}"));
    let build = || {
        fixture
            .build(&["--offload-arch=gfx900,gfx906,sm_75"])
            .succeeds()
    };
    let remedy = "#[kernel(max_block_threads = 256)]";
    // The second build finds its code in the cache.
    for ran in [build(), build()] {
        let ran = ran.says(&[
            "warning: kernel `hungry` spills",
            "on 1 more target",
            remedy,
        ]);
        assert_eq!(ran.stderr.matches("warning").count(), 1);
    }
    fixture.kernels(&format!("{remedy} {HUNGRY}"));
    build().omits("warning");
}
