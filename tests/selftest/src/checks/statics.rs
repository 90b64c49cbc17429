use anyhow::{Result, ensure};
use fatbin::Device;
use selftest::statics::{self as kernels, MANY, TABLES};

use super::{Checks, same};

pub const CHECKS: Checks = &[
    ("statics", statics),
    ("tables", tables),
    ("many-arguments", many_arguments),
];

/// One kernel sees what another has stored. On the CPU, other checks may be adding too.
fn statics(device: &Device, _: &Device) -> Result<()> {
    let mut before = device.zeroed(1)?;
    let mut after = device.zeroed(1)?;
    device.launch(1, kernels::raise_count(7, &mut before))?;
    device.launch(1, kernels::read_count(&mut after))?;
    let before = before.to_vec()?[0];
    let after = after.to_vec()?[0];
    ensure!(
        before >= 1000 && after >= before + 7,
        "the count went from {before} to {after}"
    );
    Ok(())
}

fn tables(device: &Device, _: &Device) -> Result<()> {
    let mut sums = device.zeroed(TABLES.len())?;
    device.launch(TABLES.len(), kernels::sum_table(&mut sums))?;
    same(sums.to_vec()?, [30, 36, 0, 41])
}

fn many_arguments(device: &Device, _: &Device) -> Result<()> {
    let values = std::array::from_fn(|index| u64::MAX / (index as u64 + 1));
    let mut picked = device.zeroed(MANY)?;
    device.launch(MANY, kernels::pick_argument(values, &mut picked))?;
    same(picked.to_vec()?, values)
}
