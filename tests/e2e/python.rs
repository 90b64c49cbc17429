//! From `cargo fatbin new --python` to a wheel in a fresh environment. The tests themselves are in tests/python.

use std::fs;

use crate::support::*;

/// The template's kernel, with a way to make it panic or take long.
const TRICKS: &str = "
    assert!(a[index] != -13.0, \"unlucky\");
    if a[index] == -7.0 {
        for step in 0..50_000_000u32 { core::hint::black_box(step); }
    }
    out.set(";

/// The other kinds of argument that a function can have.
const MORE: &str = r#"
#[pyfunction]
fn copy_points<'py>(points: &Bound<'py, PyAny>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    let mut call = RUNTIME.call_on("points", points)?;
    let points = call.input::<[i16; 3]>("points", points)?;
    let mut copy = call.new_output::<[i16; 3]>(points.shape())?;
    let mut count = call.new_output::<u64>(&[])?;
    call.stream().copy(&mut *copy, &*points).map_err(fatbin_python::to_exception)?;
    call.stream().fill(&mut *count, points.len() as u64).map_err(fatbin_python::to_exception)?;
    call.wait()?;
    Ok((copy.into_python(), count.into_python()))
}"#;

#[test]
fn one_wheel_serves_numpy_and_both_vendors() {
    let (Some(_), Some(python)) = (tool("maturin"), tool("python3")) else {
        return;
    };
    let Some(numpy) = named_by("TEST_NUMPY") else {
        return;
    };
    let folder = tempfile::Builder::new().prefix("a user").tempdir().unwrap();
    let project = folder.path().join("my-ops");
    xtask(&["new", "--python"]).arg(&project).run().succeeds();
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let edit = |file: &str, from: &str, to: &str| {
        let text = fs::read_to_string(project.join(file)).unwrap();
        assert!(text.contains(from));
        write(project.join(file), text.replace(from, to));
    };
    edit("gpu/src/lib.rs", "out.set(", TRICKS);
    edit(
        "cpu/src/lib.rs",
        "#[pymodule",
        &format!("{MORE}\n#[pymodule"),
    );
    let last_call = "fatbin_python::add_exceptions(";
    let registration = "module.add_function(wrap_pyfunction!(copy_points, module)?)?;";
    edit(
        "cpu/src/lib.rs",
        last_call,
        &format!("{registration} {last_call}"),
    );

    let mut maturin = command("maturin");
    maturin
        .args(["build", "--zig", "--out=dist"])
        .current_dir(&project);
    maturin
        .env("CARGO_TARGET_DIR", kept("wheels"))
        .env_remove("PYO3_NO_PYTHON")
        .env_remove("PYO3_BUILD_EXTENSION_MODULE");
    unoptimised(&mut maturin).run().succeeds().omits("warning:");
    let wheels = Vec::from_iter(files_in(&project.join("dist")).into_keys());
    let [wheel] = &wheels[..] else {
        panic!("{wheels:?}");
    };
    assert!(
        wheel.starts_with("my_ops-0.1.0-cp310-abi3-") && wheel.contains("manylinux_2_17_"),
        "{wheel}"
    );

    let environment = folder.path().join("environment");
    command(python)
        .args(["-m", "venv"])
        .arg(&environment)
        .run()
        .succeeds();
    let python = environment.join("bin/python");
    let mut pip = command(&python);
    pip.args(["-m", "pip", "install", "--no-index"]);
    pip.arg(project.join("dist").join(wheel)).run().succeeds();
    fs::remove_dir_all(&project).unwrap();

    let machine = Machine::new().hip(604, &[gpu("gfx1030"), gpu("gfx942:sramecc+:xnack-")]);
    let machine = machine.cuda(1200, &[gpu("sm_61"), gpu("sm_90")]);
    let mut tests = machine.command(&python);
    tests
        .args(["-B", "-m", "unittest", "discover", "-s"])
        .arg(root().join("tests/python"));
    tests.current_dir(&folder).env("PYTHONPATH", numpy);
    tests.run().succeeds().omits("Ran 0 tests");
    assert_eq!(machine.log("violation"), [""; 0]);
    assert!(machine.log("load").contains(&"sm_75 on sm_90".into()));
}

#[test]
fn a_package_is_not_named_so_that_it_cannot_be_imported() {
    let folder = tempfile::tempdir().unwrap();
    let mut new = xtask(&["new", "--python", "lambda"]);
    new.current_dir(&folder)
        .run()
        .exits(1)
        .says(&["cannot be named"]);
}
