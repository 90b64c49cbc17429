//! The two examples, and those in the documentation.

use super::*;

#[test]
fn getmem_fetches_each_neighbours_data() {
    let Some(()) = mpi() else { return };
    let machine = machine();
    for ranks in RANK_COUNTS {
        let mut ran = checked(&machine, &mut start(&machine, ranks, &GETMEM));
        for rank in 0..ranks {
            let next = (rank + 1) % ranks;
            ran = ran.says(&[&format!(
                "rank {rank} on cpu has fetched the 100001 elements of rank {next}, and all are right"
            )]);
        }
    }
}

#[test]
fn halo_prints_what_cells_does_with_any_number_of_ranks() {
    let Some(()) = mpi() else { return };
    let machine = machine();
    let halo = |ranks, file: &Path| checked(&machine, start(&machine, ranks, &HALO).arg(file));
    for ranks in RANK_COUNTS {
        halo(ranks, &grid("square.txt")).prints("5264");
    }
    // Fewer rows than ranks, a row or two for each, and more words for each than one piece has.
    for (shape, ranks) in [("300x1", 3), ("70x5", 8), ("129x12", 8), ("30000x700", 2)] {
        let file = machine.path("random.txt");
        write(&file, machine.cells(&["--generate", shape]).stdout);
        let expected = machine.cells(&[file.to_str().unwrap(), "--until-stable"]);
        halo(ranks, &file).prints(expected.succeeds().stdout.trim());
    }
}

#[test]
fn halo_reads_every_grid_as_cells_does() {
    let Some(()) = mpi() else { return };
    let machine = machine();
    let table = std::fs::read_to_string(grid("expected.tsv")).unwrap();
    for line in table.lines().skip(1) {
        let columns: Vec<_> = line.split('\t').collect();
        let file = grid(columns[0]);
        let ran = start(&machine, 3, &HALO).arg(&file).run();
        if columns[2] != "error" {
            ran.prints(columns[2]);
            continue;
        }
        let of_cells = machine.cells(&[file.to_str().unwrap()]).stderr;
        let error = of_cells.lines().last().unwrap();
        assert_eq!(ran.exits(1).stderr.matches(error).count(), 1, "{error}");
    }
    let halo = |arguments: &[&str]| start(&machine, 2, &HALO).args(arguments).run().exits(1);
    halo(&[]).says(&["name one file"]);
    halo(&["missing.txt"]).says(&["missing.txt: cannot open it"]);
    halo(&["tests"]).says(&["must be a regular file"]);
}

#[test]
fn both_run_on_a_mix_of_devices_in_any_order_of_their_streams() {
    let Some(()) = mpi() else { return };
    let devices = ["hip:0", "cuda:0", "cpu", "hip:1"];
    let square = grid("square.txt");
    for seed in 0..3 {
        let machine = machine()
            .hip(604, &[gpu("gfx1100"), gpu("gfx90a:sramecc+:xnack-")])
            .cuda(1300, &[gpu("sm_90")])
            .with("STAND_IN_SEED", seed);
        checked(&machine, &mut start_on(&machine, &devices, &GETMEM, &[]))
            .says(&["rank 1 on cuda:0 has fetched the 100001 elements of rank 2"]);
        let mut halo = start_on(&machine, &devices, &HALO, &[square.to_str().unwrap()]);
        checked(&machine, &mut halo).prints("5264");
    }
}

#[test]
fn the_examples_in_the_documentation_compile() {
    let Some(()) = mpi() else { return };
    let mut cargo = command("cargo");
    cargo.args(["test", "--locked", "--doc", "--package=fatbin-mpi"]);
    cargo.current_dir(root().join("crates/fatbin-mpi"));
    cargo.arg("--target-dir").arg(target_folder());
    cargo.run().succeeds().omits("running 0 tests");
}

/// Their crates lie outside the root of their workspace, and only `halo` has `cells`.
#[test]
fn building_one_example_keeps_the_others_build() {
    let Some(()) = mpi() else { return };
    LazyLock::force(&GETMEM);
    LazyLock::force(&HALO);
    let out = tempfile::tempdir().unwrap();
    let mut dist = xtask(&["dist", "--config=examples/getmem/targets.toml", "--out"]);
    dist.arg(out.path()).run().succeeds().omits("Compiling mpi");
}
