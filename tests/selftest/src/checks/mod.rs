mod conformance;
mod contention;
mod device_library;
mod locals;
mod maths;
mod panics;
mod run_time;
mod symbols;

use anyhow::{Result, ensure};
use fatbin::Device;

/// Takes the device to check, and another one.
type Check = fn(&Device, &Device) -> Result<()>;

pub const ALL: &[(&str, Check)] = &[
    ("ids", device_library::ids),
    ("rows", device_library::rows),
    ("arguments", device_library::arguments),
    ("sums", device_library::sums),
    ("atomics", device_library::atomics),
    ("bytes", device_library::bytes),
    ("shared", device_library::shared),
    ("maths", maths::maths),
    ("integers", conformance::integers),
    ("floats", conformance::floats),
    ("casts", conformance::casts),
    ("atomic-ops", conformance::atomics),
    ("float-atomics", conformance::float_atomics),
    ("contention", contention::counters),
    ("messages", contention::messages),
    ("names", symbols::names),
    ("exports", symbols::exports),
    ("local-atomics", locals::atomics),
    ("local-arrays", locals::arrays),
    ("registers", locals::registers),
    ("panics", panics::kernel_and_line),
    ("panic-calls", panics::in_calls),
    ("panic-order", panics::first_of_two_kernels),
    ("panic-loop", panics::in_a_loop_with_barriers),
    ("panic-cause", panics::cause_and_not_consequence),
    ("panic-spin", panics::while_others_spin),
    ("buffers", run_time::buffers),
    ("streams", run_time::streams),
    ("threads", run_time::threads),
    ("peers", run_time::peers),
    ("parts", run_time::parts),
    ("huge", run_time::huge),
];

fn random(len: usize, most: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..=most)).collect()
}

/// Names the first element that differs.
fn same<T: PartialEq + std::fmt::Debug>(
    found: Vec<T>,
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    let expected: Vec<T> = expected.into_iter().collect();
    ensure!(
        found.len() == expected.len(),
        "{} elements, not {}",
        found.len(),
        expected.len()
    );
    for (index, (found, expected)) in found.iter().zip(&expected).enumerate() {
        ensure!(
            found == expected,
            "element {index} is {found:?}, not {expected:?}"
        );
    }
    Ok(())
}
