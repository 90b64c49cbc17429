//! What users write in kernels: each trap works, or fails the build with the kernel, the target and the way out.

use fatbin_format::code_object::CodeObject;
use object::LittleEndian as LE;
use object::read::elf::{FileHeader, SectionHeader};

use crate::support::*;

const INNOCENT: &str = "#[kernel] pub fn innocent(mut out: Output<u32>) { out.set(1) }";

fn text_of(object: &[u8]) -> &[u8] {
    let sections = object::elf::FileHeader64::<LE>::parse(object)
        .unwrap()
        .sections(LE, object)
        .unwrap();
    sections
        .section_by_name(LE, b".text")
        .unwrap()
        .1
        .data(LE, object)
        .unwrap()
}

#[test]
fn traps_name_the_kernel_the_target_and_the_way_out() {
    let both = &["gfx1100", "sm_75"][..];
    let traps = [
        (
            "let mut v = [0_u32; 200]; v.copy_from_slice(&data[..200]); v[..data[0] as usize].sort_unstable(); out.set(v[9])",
            both,
            "insertion sort",
        ),
        (
            "unsafe extern \"C\" { safe fn cbrtf(x: f32) -> f32; } out.set(cbrtf(data[0] as f32) as u32)",
            both,
            "`cbrtf`",
        ),
        (
            "unsafe extern \"C\" { #[link_name = \"llvm.sin.f64\"] safe fn sin(x: f64) -> f64; } out.set(sin(data[0].into()) as u32)",
            both,
            "LLVM crashed",
        ),
    ];
    let fixture = Fixture::new("");
    for (body, targets, way_out) in traps {
        let kernels = format!(
            "{INNOCENT} #[kernel] pub fn guilty(data: &[u32], mut out: Output<u32>) {{ {body} }}"
        );
        fixture.write(
            "src/lib.rs",
            format!("#![no_std] #![feature(link_llvm_intrinsics)] #![allow(warnings)] use fatbin_device::*; {kernels}"),
        );
        for target in targets {
            fixture
                .build(&["--offload-arch", target])
                .exits(1)
                .says(&[
                    &format!("kernel `guilty` cannot be built for {target}"),
                    way_out,
                ])
                .omits("innocent");
        }
    }
    fixture.kernels("#[kernel] pub fn parse(text: &[u8], mut out: Output<f32>) { out.set(core::str::from_utf8(text).unwrap().parse().unwrap()) }");
    let ran = fixture.build(&[]);
    if ran.code != Some(0) {
        ran.exits(1)
            .says(&["kernel `parse` cannot be built for", "to the host"]);
    }
    fixture.kernels("");
    fixture.build(&[]).exits(1).says(&["has no kernel"]);
}

#[test]
fn a_compile_error_is_shown_once_and_no_warning_is_ours() {
    let fixture =
        Fixture::new("#[kernel] pub fn wrong(mut out: Output<u32>) { out.set(\"text\") }");
    let ran = fixture
        .build(&["--offload-arch=gfx900,gfx1030,gfx1100,sm_75"])
        .exits(1)
        .says(&["--> src/lib.rs:4"]);
    assert_eq!(ran.stderr.matches("mismatched types").count(), 1);

    fixture.kernels(INNOCENT);
    fixture.write("targets.toml", "kernels = '.'\nhost = '.'\ntargets = [{ id = 'gfx1010:xnack-', wave-size = 64, code-object-version = 4 }, 'sm_35']");
    fixture.build(&[]).succeeds().omits("warning");
    let object = fixture.object("gfx1010_xnack-.hsaco");
    assert_eq!((object[8], &object[48..52]), (2, &[0x33, 0x02, 0, 0][..]));
    assert_eq!(CodeObject::parse(&object).unwrap().wave_size(), Some(64));
}

#[test]
fn kernels_may_be_private_in_other_crates_and_use_macros_and_build_scripts() {
    let fixture = Fixture::new(
        "#[derive(answer::Answer)] struct Deep;
        mod private { #[fatbin_device::kernel] fn hidden(mut out: fatbin_device::Output<u32>) { out.set(super::Deep::ANSWER + helper::BUILT) } }",
    );
    fixture.manifest("answer.path = 'answer'\nhelper.path = 'helper'");
    let derive = "use proc_macro::TokenStream as T; #[proc_macro_derive(Answer)] pub fn d(_: T) -> T { \"impl Deep { const ANSWER: u32 = 4200000; }\".parse().unwrap() }";
    fixture.library("answer", "[lib]\nproc-macro = true", derive);
    let helper = format!(
        "#![no_std] use fatbin_device::*; include!(concat!(env!(\"OUT_DIR\"), \"/built.rs\")); {INNOCENT}"
    );
    fixture.library(
        "helper",
        &format!(
            "[dependencies]\nfatbin-device.path = {:?}",
            root().join("crates/fatbin-device")
        ),
        &helper,
    );
    fixture.write("helper/build.rs", "fn main() { std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/built.rs\", \"pub const BUILT: u32 = 17;\").unwrap() }");
    fixture.build(&[]).succeeds();
    let ptx = String::from_utf8(fixture.object("sm_75.ptx")).unwrap();
    assert!(
        [".entry hidden", ".entry innocent", "4200017"]
            .iter()
            .all(|text| ptx.contains(text))
    );

    fixture.kernels(&format!("use helper as _; {INNOCENT}"));
    fixture
        .build(&[])
        .exits(1)
        .says(&["two crates have a kernel named `innocent`"]);
}

#[test]
fn kernels_with_the_same_instructions_stay_two() {
    let double = |ty| {
        format!(
            "#[kernel] pub fn double_{ty}(x: {ty}, mut out: Output<{ty}>) {{ if let Some(y) = out.get_mut() {{ *y = x + x }} }}"
        )
    };
    let fixture = Fixture::new(&["u32", "i32"].map(double).concat());
    fixture.build(&[]).succeeds();
    for name in ["gfx1100.hsaco", "sm_75.ptx"] {
        assert_eq!(
            CodeObject::parse(&fixture.object(name))
                .unwrap()
                .user_kernels()
                .count(),
            2
        );
    }
}

#[test]
fn sharing_core_gives_the_code_of_a_clean_build() {
    let out = tempfile::tempdir().unwrap();
    // Another wave size and another generation than the shared build's.
    let mut isolated = xtask(&["build", "--isolate", "--offload-arch=gfx1100", "--out"]);
    isolated
        .arg(out.path())
        .env("CARGO_TARGET_DIR", kept("fixtures"))
        .run()
        .succeeds();
    assert!(
        text_of(&std::fs::read(out.path().join("gfx1100.hsaco")).unwrap())
            == text_of(&object_of("gfx1100"))
    );

    // An exported function is compiled with its own crate, which then cannot be shared.
    let fixture = Fixture::new(
        "#[unsafe(no_mangle)] pub fn wave(thread: Thread) -> usize { thread.wave_size() }
        #[kernel] pub fn report(thread: Thread, mut out: Output<usize>) { out.set(wave(thread)) }",
    );
    fixture
        .build(&["--offload-arch=gfx1100"])
        .succeeds()
        .says(&["built for each processor"]);
    let shared = fixture.object("gfx1100.hsaco");
    fixture
        .build(&["--offload-arch=gfx1100", "--isolate"])
        .succeeds();
    assert!(text_of(&shared) == text_of(&fixture.object("gfx1100.hsaco")));
}

#[test]
fn a_barrier_between_two_sections_of_one_thread_stays_one() {
    let fixture = Fixture::new(
        "fn wait(shared: &Shared<AtomicU32>) { shared.barrier() }
        #[kernel] pub fn sections(thread: Thread, shared: Shared<AtomicU32>, flag: &AtomicU32) {
            if thread.index_in_block() == 0 { shared.store(5, Relaxed) }
            wait(&shared);
            if thread.index_in_block() == 0 { flag.store(shared.load(Relaxed), Relaxed) }
        }",
    );
    fixture.build(&[]).succeeds();
    // The other one follows the zeroing of the shared memory.
    assert_eq!(
        String::from_utf8(fixture.object("sm_75.ptx"))
            .unwrap()
            .matches("barrier.sync")
            .count(),
        2
    );
    let Some(objdump) = tool("llvm-objdump-22") else {
        return;
    };
    assert_eq!(
        command(objdump)
            .arg("-d")
            .arg(fixture.path("out/gfx1100.hsaco"))
            .run()
            .stdout
            .matches("s_barrier")
            .count(),
        2
    );
}

#[test]
fn an_unfit_toolchain_is_refused_at_once_with_the_remedy() {
    let fixture = Fixture::new(INNOCENT);
    let rustc = fixture.path("rustc");
    let build = || {
        fixture
            .command(&[])
            .env("RUSTC", &rustc)
            .env("FATBIN_CACHE_DIR", fixture.path("cache"))
            .run()
            .exits(1)
            .omits("ompiling")
    };
    write_script(&rustc, "echo 'release: 1.93.1'");
    build().says(&["rustc 1.93.1 is too old", "rustup update"]);
    write_script(
        &rustc,
        "if [ \"$2\" = sysroot ]; then echo /nowhere; else exec rustc \"$@\"; fi",
    );
    build().says(&["install the package `rust-src`"]);

    // Under rustup it is added; this one only records that it was asked.
    write_script(
        &rustc,
        "if [ \"$2\" = sysroot ]; then echo /nowhere/toolchains/mine; else exec rustc \"$@\"; fi",
    );
    write_script(&fixture.path("bin/rustup"), "echo \"asked to $*\" >&2");
    let path = format!(
        "{}:{}",
        fixture.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let ran = fixture
        .command(&[])
        .env("RUSTC", &rustc)
        .env("FATBIN_CACHE_DIR", fixture.path("cache"))
        .env("PATH", path)
        .run();
    ran.exits(1)
        .says(&["asked to component add rust-src --toolchain mine"]);
}

#[test]
fn the_next_stable_rust_builds_the_self_test_and_a_change_of_toolchain_rebuilds() {
    let Some(next) = named_by("TEST_NEXT_RUST") else {
        return;
    };
    let fixture = Fixture::new("pub use selftest;");
    fixture.manifest(&format!(
        "selftest.path = {:?}",
        root().join("tests/selftest")
    ));
    fixture.build(&[]).succeeds();
    let ran = fixture
        .command(&[])
        .env("RUSTC", next.join("bin/rustc"))
        .env("CARGO", next.join("bin/cargo"))
        .run();
    ran.succeeds().says(&["compiling 2 of 2"]);
    assert!(
        CodeObject::parse(&fixture.object("gfx1100.hsaco"))
            .unwrap()
            .kernels
            .len()
            > 10
    );
}
