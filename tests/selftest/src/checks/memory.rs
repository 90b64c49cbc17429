use anyhow::{Context, Result};
use fatbin::{Device, Error, Launch};
use selftest::memory::{self as kernels, LARGE, Record};

use super::{Checks, is_refused, random, same};

pub const CHECKS: Checks = &[
    ("slots", slots),
    ("shared-slices", shared_slices),
    ("shared-large", shared_large),
    ("portions", portions),
    ("tiles", tiles),
    ("scatter", scatter),
    ("merged-checks", merged_checks),
    ("guarded-checks", guarded_checks),
    ("grids", grids),
];

fn slots(device: &Device, _: &Device) -> Result<()> {
    let records: Vec<_> = random(64, u32::MAX).into_iter().map(Record::of).collect();
    let mut transposed = device.upload(&records)?;
    device.launch([8, 8], kernels::transpose_all_sizes(&mut transposed))?;
    let expected = (0..64).map(|index| records[index % 8 * 8 + index / 8]);
    same(transposed.to_vec()?, expected)?;

    let other_block = Launch::new([8, 8]).with_block([64, 1, 1]);
    let outcome = device.launch(other_block, kernels::transpose_all_sizes(&mut transposed));
    is_refused(outcome, "leave out `with_block`")
}

fn shared_slices(device: &Device, _: &Device) -> Result<()> {
    // The fixed array takes 256 bytes, and seven counts are rounded up to 32.
    let most = device.limits().shared_bytes - 256 - 32;
    let mut total = device.total()?;
    for bytes in [0, 1, 1001, most] {
        total.reset()?;
        device.launch(64, kernels::fill_shared_slices(bytes, 7, &mut total))?;
        let of_bytes: u64 = (0..bytes as u64).map(|index| index % 256).sum();
        let expected = 63 * 64 / 2 + of_bytes + 1000 * 64;
        same(vec![total.get()?], [expected]).with_context(|| format!("{bytes} bytes"))?;
    }
    for [bytes, counts] in [[most + 1, 7], [1 << 32, 7], [0, 1 << 62], [usize::MAX; 2]] {
        let outcome = device.launch(64, kernels::fill_shared_slices(bytes, counts, &mut total));
        is_refused(outcome, "use smaller arrays")?;
    }
    Ok(())
}

fn shared_large(device: &Device, _: &Device) -> Result<()> {
    let values = random(2 * LARGE, u32::MAX);
    let mut reversed = device.upload(&values)?;
    let outcome = device.launch(256, kernels::reverse_large_arrays(&mut reversed));
    if device.limits().shared_bytes < size_of_val(values.as_slice()) {
        return is_refused(outcome, "use smaller arrays");
    }
    outcome?;
    same(reversed.to_vec()?, values.into_iter().rev())
}

fn portions(device: &Device, _: &Device) -> Result<()> {
    let launches = [Launch::new(1), Launch::new(70), Launch::new([3, 5, 7])];
    for launch in launches {
        for len in [0, 1, 69, 1000] {
            let mut values = device.upload(&vec![1; len])?;
            let mut indices = device.total()?;
            device.launch(launch, kernels::add_indices(&mut values, &mut indices))?;
            let context = || format!("{len} values in {launch:?}");
            same(values.to_vec()?, 1..=len as u32).with_context(context)?;
            same(vec![indices.get()?], [99 * 100 / 2]).with_context(context)?;
        }
    }
    Ok(())
}

fn tiles(device: &Device, _: &Device) -> Result<()> {
    // Seven rows of ten, and a part of another. The threads reach past both edges.
    for threads in [[5, 5, 1], [5, 2, 3]] {
        let mut matrix = device.upload(&[1; 75])?;
        device.launch(threads, kernels::add_places((&mut matrix, 10)))?;
        let places = (0..70).map(|index| 1 + index / 10 * 100 + index % 10);
        same(matrix.to_vec()?, places.chain([1; 5]))?;
    }
    let mut matrix = device.zeroed(9)?;
    for width in [0, 10, usize::MAX] {
        device.launch([2, 2], kernels::set_tiles((&mut matrix, width)))?;
        same(matrix.to_vec()?, [0; 9])?;
    }
    device.launch([2, 2], kernels::set_tiles((&mut matrix, 3)))?;
    same(matrix.to_vec()?, [1, 2, 11, 3, 4, 13, 21, 22, 31])
}

fn scatter(device: &Device, _: &Device) -> Result<()> {
    let mut places = Vec::from_iter(0..500);
    fastrand::Rng::with_seed(1).shuffle(&mut places);
    let mut records = device.zeroed(500)?;
    device.launch(
        500,
        kernels::scatter_records(&device.upload(&places)?, &mut records),
    )?;
    let records = records.to_vec()?;
    let in_order = places.iter().map(|&place| records[place as usize]);
    same(in_order.collect(), (0..500).map(Record::of))
}

/// In each case only the last thread fails, at the line with this distance from the first.
fn merged_checks(device: &Device, _: &Device) -> Result<()> {
    let cases = [
        ([99, 198, 104], Some(0)),
        ([100, 198, 104], Some(1)),
        ([100, 199, 104], Some(2)),
        ([100, 199, 105], None),
    ];
    let mut sums = device.zeroed(100)?;
    for (lengths, distance) in cases {
        let [a, b, c] = lengths.map(|len| device.upload(&vec![1; len]));
        let launched = device.launch(100, kernels::add_three(&a?, &b?, &c?, &mut sums));
        let line = line_of_panic(device, launched)?;
        let expected = distance.map(|distance| kernels::FIRST_READ_LINE + distance);
        same(vec![line], [expected]).with_context(|| format!("lengths of {lengths:?}"))?;
    }
    same(sums.to_vec()?, [3; 100])
}

fn grids(device: &Device, _: &Device) -> Result<()> {
    // More rows of blocks than a driver takes at once.
    let width = 3;
    let height = 66_000;
    let mut positions = device.zeroed(width * height)?;
    device.launch([width, height], kernels::grid_positions(&mut positions))?;
    let expected = (0..width * height).map(|index| [index % width, index / width]);
    same(positions.to_vec()?, expected)?;

    let outcome = device.launch([1, 1, 2], kernels::grid_positions(&mut positions));
    is_refused(outcome, "a size for each axis")?;
    let outcome = device.launch([(1 << 31) + 1, 1], kernels::grid_positions(&mut positions));
    is_refused(outcome, "2^31 along each")
}

fn line_of_panic(device: &Device, launched: fatbin::Result<()>) -> Result<Option<u32>> {
    match launched.and_then(|()| device.synchronize()) {
        Ok(()) => Ok(None),
        Err(Error::KernelPanic { line, .. }) => Ok(Some(line)),
        Err(other) => Err(other.into()),
    }
}

/// A thread that stays out of an `if` must not fail the check inside it.
fn guarded_checks(device: &Device, _: &Device) -> Result<()> {
    let cases = [([31, 80], Some(0)), ([30, 79], Some(3)), ([30, 80], None)];
    let a = device.upload(&[1; 30])?;
    let b = device.upload(&[2; 20])?;
    let mut sums = device.zeroed(101)?;
    for (limits, distance) in cases {
        let launched = device.launch(101, kernels::add_guarded(limits, &a, &b, &mut sums));
        let line = line_of_panic(device, launched)?;
        let expected = distance.map(|distance| kernels::FIRST_GUARDED_LINE + distance);
        same(vec![line], [expected]).with_context(|| format!("limits of {limits:?}"))?;
    }
    let sum = |index| u32::from(index < 30) + 2 * u32::from(index >= 80 && index % 2 == 1);
    same(sums.to_vec()?, (0..101).map(sum))
}
