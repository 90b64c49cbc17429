//! The checks of `tests/ranks`, on each kind of node.

use serde_json::json;

use super::*;

#[test]
fn the_checks_pass_on_the_cpu() {
    let Some(()) = mpi() else { return };
    let machine = machine();
    for ranks in RANK_COUNTS {
        let all = Vec::from_iter(0..ranks);
        passes_every_check(&machine, &mut start(&machine, ranks, &CHECKS)).says(&[&format!(
            "rank 0 on cpu reaches {all:?}, at home on the Device, with atomic updates"
        )]);
    }
}

#[test]
fn a_misspelt_check_is_refused() {
    let Some(()) = mpi() else { return };
    let ran = start(&machine(), 1, &CHECKS).arg("gett").run();
    ran.exits(1).says(&["`gett` is no check"]);
}

#[test]
fn the_checks_pass_on_the_checking_device() {
    let Some(()) = mpi() else { return };
    let machine = machine();
    let mut job = start_on(&machine, &["check:32", "check:64"], &CHECKS, &[]);
    passes_every_check(&machine, &mut job);
}

#[test]
fn ranks_of_one_vendor_open_each_others_gpu_memory() {
    let Some(()) = mpi() else { return };
    let amd = [gpu("gfx90a:sramecc+:xnack-"), gpu("gfx1100")];
    for (machine, call) in [
        (machine().hip(604, &amd), "hipIpcOpenMemHandle"),
        // Its flag for that call is another.
        (machine().hip(504, &amd[..1]), "hipIpcOpenMemHandle"),
        (
            machine().cuda(1300, &[gpu("sm_90"), gpu("sm_80")]),
            "cuIpcOpenMemHandle",
        ),
    ] {
        passes_every_check(&machine, &mut start(&machine, 3, &CHECKS))
            .says(&["reaches [0, 1, 2], at home on the Device, with atomic updates"])
            .omits("on cpu");
        assert!(machine.log("call").contains(&call.into()));
    }
}

#[test]
fn ranks_of_different_vendors_share_the_hosts_memory() {
    let Some(()) = mpi() else { return };
    let machine = machine()
        .hip(604, &[gpu("gfx1100")])
        .cuda(1300, &[gpu("sm_90")]);
    let mut job = start_on(&machine, &["hip:0", "cuda:0", "cpu"], &CHECKS, &[]);
    passes_every_check(&machine, &mut job)
        .says(&["rank 1 on cuda:0 reaches [0, 1, 2], at home on the Host, with atomic updates"]);
}

#[test]
fn gpus_without_a_link_share_the_hosts_memory_and_refuse_atomics_that_would_be_lost() {
    let Some(()) = mpi() else { return };
    let on_pcie = |island| json!({ "arch": "sm_89", "island": island, "atomics": false });
    let machine = machine().cuda(1300, &[on_pcie(0), on_pcie(1)]);
    passes_every_check(&machine, &mut start(&machine, 2, &CHECKS))
        .says(&["rank 1 on cuda:1 reaches [0, 1], at home on the Host, without atomic updates"]);
}

#[test]
fn a_rank_on_intels_runtime_reaches_itself_and_exchanges_messages() {
    let Some(()) = mpi() else { return };
    let Some(machine) = crate::intel::machine() else {
        return;
    };
    // MPI would load the system's C++ library first, which is too old for this build of the runtime.
    let vendors = named_by("TEST_INTEL_OPENCL").unwrap();
    let its_own = vendors.join("../../../lib/libstdc++.so.6");
    let mut job = start_on(&machine, &["opencl:0", "cpu", "cpu"], &CHECKS, &[]);
    if its_own.exists() {
        job.env("LD_PRELOAD", its_own);
    }
    job.run().succeeds().says(&[
        "rank 0 on opencl:0 reaches [0],",
        "rank 1 on cpu reaches [1, 2],",
        "message-left: ok",
    ]);
}

#[test]
fn one_rank_without_room_on_its_gpu_fails_all() {
    let Some(()) = mpi() else { return };
    let small = json!({ "arch": "gfx1100", "memory": 3 << 20 });
    let machine = machine().hip(604, &[gpu("gfx1100"), small]);
    let ran = start(&machine, 2, &CHECKS).arg("large").run();
    ran.exits(1).says(&[
        "Error: hip:1 is out of memory",
        "Error: rank 1 has failed: hip:1 is out of memory",
    ]);
    assert_eq!(files_in(&machine.path("exports")).len(), 0);
}

#[test]
fn a_rank_that_is_killed_ends_the_job_and_leaves_nothing() {
    let Some(()) = mpi() else { return };
    let machine = machine();
    let ran = start(&machine, 3, &CHECKS).arg("killed").run();
    let ran = ran.says(&["signal 6"]).omits("time limit");
    assert_ne!(ran.code, Some(0));
    let processes: Vec<_> = ran.stdout.split("is process ").skip(1).collect();
    assert_eq!(processes.len(), 3, "{ran:?}");
    // Shared memory has no name, and so is gone with the last process that has mapped it.
    for text in processes {
        let maps = format!("/proc/{}/maps", text.lines().next().unwrap());
        let maps = std::fs::read_to_string(maps).unwrap_or_default();
        assert!(!maps.contains("fatbin-"), "{maps}");
    }
}

#[test]
fn ptxas_takes_the_kernels() {
    let Some(()) = mpi() else { return };
    assemble_bundle(&CHECKS.with_extension("hipfb"));
}
