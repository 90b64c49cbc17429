mod device_library;
mod maths;
mod run_time;

use anyhow::{Result, ensure};
use fatbin::Device;

/// Takes the device to check, and another one.
type Check = fn(&Device, &Device) -> Result<()>;

pub const ALL: [(&str, Check); 15] = [
    ("ids", device_library::ids),
    ("rows", device_library::rows),
    ("arguments", device_library::arguments),
    ("sums", device_library::sums),
    ("atomics", device_library::atomics),
    ("bytes", device_library::bytes),
    ("shared", device_library::shared),
    ("maths", maths::maths),
    ("panics", run_time::panics),
    ("buffers", run_time::buffers),
    ("streams", run_time::streams),
    ("threads", run_time::threads),
    ("peers", run_time::peers),
    ("parts", run_time::parts),
    ("huge", run_time::huge),
];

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
