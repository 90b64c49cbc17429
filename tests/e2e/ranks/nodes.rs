//! Two network namespaces that stand for nodes.

use super::*;

/// Runs five ranks: 0 to 2 on the first node, and 3 and 4 on the second. `None` after saying that the test is skipped.
fn on_two_nodes(program: &LazyLock<PathBuf>, arguments: &[&Path]) -> Option<Ran> {
    mpi()?;
    tool("ip")?;
    let namespaces = ["--user", "--map-root-user", "--net", "--uts"];
    let unshare = tool("unshare")?;
    let trial = command(&unshare).args(namespaces).arg("true").run();
    let allowed = Some(unshare).filter(|_| trial.code == Some(0));
    let unshare = needs("the right to make namespaces", allowed)?;

    let machine = machine();
    let mut command = machine.command(unshare);
    command.args(namespaces);
    command.arg(root().join("tests/e2e/ranks/two-nodes.sh"));
    command.arg("mpirun").args(mpirun(&machine).get_args());
    command.args(["--host", "10.9.0.1:3,10.9.0.2:2", "-np", "5"]);
    command.arg(&**program).args(arguments);
    Some(command.env("TMPDIR", machine.path("")).run().succeeds())
}

#[test]
fn halo_exchanges_its_edges_across_nodes() {
    let Some(ran) = on_two_nodes(&HALO, &[&grid("large.txt")]) else {
        return;
    };
    ran.prints("71311");
}

#[test]
fn kernels_reach_their_own_node_and_failures_reach_both() {
    let Some(ran) = on_two_nodes(&CHECKS, &[]) else {
        return;
    };
    ran.says(&[
        "rank 2 on cpu reaches [0, 1, 2],",
        "rank 3 on cpu reaches [3, 4],",
        "message-left: ok",
    ]);
}
