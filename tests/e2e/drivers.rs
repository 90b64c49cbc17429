//! `cells` on stand-in drivers, and on the real HIP with no device.

use fatbin_format::processor::{AMD, Kind};
use serde_json::json;

use crate::support::*;

#[test]
fn every_processor_gets_its_own_object() {
    for amd in AMD.iter().filter(|amd| amd.kind != Kind::Generic) {
        let features = [
            (fatbin_format::Feature::Sramecc, ":sramecc+"),
            (fatbin_format::Feature::Xnack, ":xnack-"),
        ];
        let arch = features
            .iter()
            .filter(|(feature, _)| amd.has(*feature))
            .fold(amd.name.to_owned(), |arch, (_, text)| arch + text);
        let machine = Machine::new().hip(507, &[gpu(&arch)]);
        machine
            .count(&["--until-stable"])
            .prints("160")
            .says(&["hip:0", &format!("target {}", amd.name)]);
        assert_eq!(machine.log("load"), [format!("{} on {arch}", amd.name)]);
    }
}

#[test]
fn nvidia_gets_the_highest_sm_that_it_can_run() {
    for (arch, target) in [
        ("sm_35", "sm_35"),
        ("sm_70", "sm_35"),
        ("sm_75", "sm_75"),
        ("sm_130", "sm_75"),
    ] {
        Machine::new()
            .cuda(1000, &[gpu(arch)])
            .count(&[])
            .prints("34")
            .says(&["cuda:0", &format!("target {target}")]);
    }
    Machine::new()
        .cuda(1000, &[gpu("sm_30")])
        .count(&[])
        .prints("34")
        .says(&["running on cpu", "sm_30"]);
}

#[test]
fn a_refusal_leads_to_the_next_object_then_the_next_device_then_the_cpu() {
    let machine = Machine::new().hip(604, &[json!({ "arch": "gfx1100", "refuses": "gfx1100" })]);
    machine
        .count(&[])
        .prints("34")
        .says(&["target gfx11-generic"]);

    let broken = json!({ "arch": "gfx1100", "load_error": 209 });
    let machine = machine.hip(604, &[broken.clone(), gpu("gfx1030")]);
    machine.count(&[]).prints("34").says(&["hip:1"]);
    assert_eq!(
        machine.log("load"),
        [
            "gfx1100 on gfx1100",
            "gfx11-generic on gfx1100",
            "gfx1030 on gfx1030"
        ]
    );
    machine
        .count(&["--device", "hip:0"])
        .exits(1)
        .says(&["hip:0 cannot be used", "the driver refused it"]);
    machine
        .count(&["--device", "hip:2"])
        .exits(1)
        .says(&["hip:2 cannot be used", "2 GPUs"]);
    machine
        .hip(604, &[broken])
        .count(&[])
        .prints("34")
        .says(&["running on cpu", "gfx11-generic was refused"]);
}

#[test]
fn a_processor_newer_than_the_table_is_offered_its_generics() {
    Machine::new()
        .hip(700, &[gpu("gfx1170:novel+")])
        .count(&[])
        .prints("34")
        .says(&["target gfx11-generic"]);
    Machine::new()
        .hip(700, &[gpu("gfx1310")])
        .count(&[])
        .prints("34")
        .says(&["running on cpu", "cannot build for it"]);
    let machine = Machine::new().hip(700, &[gpu("who\u{1b}knows"), gpu("gfx1030")]);
    machine.count(&[]).prints("34").says(&["hip:1"]);
    machine
        .cells(&["--list-devices"])
        .says(&["who?knows", "cannot read this architecture's name"]);
}

#[test]
fn a_broken_library_of_one_vendor_does_not_stop_the_other() {
    let nvidia = || Machine::new().cuda(1300, &[gpu("sm_90")]);
    let not_a_library = nvidia()
        .with_file("junk.so", "junk")
        .with_path("FATBIN_HIP_LIBRARY", "junk.so");
    for (machine, why) in [
        (not_a_library, "junk.so"),
        (
            nvidia().with("FATBIN_HIP_LIBRARY", "libm.so.6"),
            "lacks the function hipInit",
        ),
    ] {
        machine.count(&[]).prints("34").says(&["cuda:0"]);
        machine.cells(&["--list-devices"]).says(&[why]);
    }
    for (code, why) in [(34, "stub"), (803, "reboot")] {
        let machine = nvidia()
            .hip(604, &[gpu("gfx1100")])
            .with("STAND_IN_CUDA", json!({ "init_error": code }));
        machine.count(&[]).prints("34").says(&["hip:0"]);
        machine.count(&["--device", "cuda:*"]).exits(1).says(&[why]);
    }
}

#[test]
fn the_report_and_the_doctor_agree_in_json() {
    let machine = Machine::new()
        .hip(602, &[gpu("gfx1031")])
        .cuda(1300, &[gpu("sm_86")]);
    let report = machine.cells(&["--list-devices", "--json"]).json();
    assert_eq!(
        (&report["default_device"], &report["drivers"][0]["version"]),
        (&json!("hip:0"), &json!("6.2"))
    );
    let doctor = machine
        .command(env!("CARGO_BIN_EXE_xtask"))
        .args(["doctor", "--json"])
        .run()
        .succeeds()
        .json();
    for json in [report, doctor] {
        assert_eq!(
            [
                &json["devices"][0]["selected"],
                &json["devices"][1]["selected"]
            ],
            ["gfx1031", "sm_75"]
        );
        assert_eq!(
            json["devices"][0]["refused"][0]["target"],
            "gfx10-3-generic"
        );
    }
}

#[test]
fn local_rank_gives_each_process_its_gpu() {
    let gpus = [
        json!({ "arch": "gfx1036", "integrated": true }),
        gpu("gfx1030"),
        gpu("gfx1100"),
    ];
    let node = || {
        Machine::new()
            .hip(604, &gpus)
            .cuda(1300, &[gpu("sm_90")])
            .with("FATBIN_DEVICE", "local-rank")
    };
    node().count(&[]).exits(1).says(&["SLURM_LOCALID"]);
    node()
        .with("MPI_LOCALRANKID", 4)
        .with("SLURM_LOCALID", 0)
        .count(&[])
        .prints("34")
        .says(&["hip:2"]);
    let one_each = node()
        .with("SLURM_LOCALID", 3)
        .with("ROCR_VISIBLE_DEVICES", 2)
        .with("CUDA_VISIBLE_DEVICES", "");
    one_each.count(&[]).prints("34").says(&["hip:0", "gfx1100"]);

    let Some(mpirun) = tool("mpirun") else { return };
    let machine = node();
    let mut ranks = machine.command(mpirun);
    ranks
        .args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--tag-output",
            "-n",
            "3",
        ])
        .arg(cells())
        .arg(grid("clean.txt"));
    let ran = machine.checked(&mut ranks).succeeds();
    assert_eq!(ran.stdout.matches(":34").count(), 3);
    ran.says(&[
        ",0]<stderr>:running on hip:1",
        ",1]<stderr>:running on hip:2",
        ",2]<stderr>:running on cuda:0",
    ]);
}

#[test]
fn the_real_hip_resolves_every_symbol_and_the_cpu_answers() {
    for (variable, version) in [("TEST_HIP_5", "ROCm 5.2"), ("TEST_HIP_6", "ROCm 6.3")] {
        let Some(library) = named_by(variable) else {
            continue;
        };
        let machine = Machine::new()
            .with("FATBIN_HIP_LIBRARY", library.display())
            .with("ROCR_VISIBLE_DEVICES", "");
        machine
            .count(&[])
            .prints("34")
            .says(&["running on cpu", &format!("{version} reports no GPU")]);
    }
}

#[test]
fn link_hip_links_the_library() {
    let Some(library) = named_by("TEST_HIP_5") else {
        return;
    };
    let mut build = command(env!("CARGO"));
    build.args(["build", "--locked", "--bin=cells"]);
    build.arg("--features=cells/link-hip");
    // With these the dependencies have the features that they had for the tests, and are not compiled again.
    build.args(["--workspace", "--test=grids"]);
    build.arg("--target-dir").arg(target_folder());
    build.env("LIBRARY_PATH", library.parent().unwrap());
    build.run().succeeds();
    let linked = target_folder().join("debug/cells");
    command("ldd").arg(&linked).run().says(&["libamdhip64"]);
    // Plain cargo built it.
    command(&linked)
        .arg(grid("clean.txt"))
        .run()
        .prints("34")
        .says(&["carries no GPU code"]);
    command(&linked)
        .arg("--list-devices")
        .run()
        .succeeds()
        .says(&["ROCm 5.2", "(linked)"]);
}
