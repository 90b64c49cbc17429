use anyhow::{Result, ensure};
use fatbin::{Device, Error, Launch, RawDevice};
use selftest::device_library::{count_threads, increment};
use selftest::panics::copy;

use super::{Checks, in_threads, same};

pub const CHECKS: Checks = &[
    ("buffers", buffers),
    ("streams", streams),
    ("threads", threads),
    ("peers", peers),
    ("parts", parts),
    ("huge", huge),
];

fn buffers(device: &Device, _: &Device) -> Result<()> {
    // More than both pinned pieces together.
    let values: Vec<u32> = (0..2_500_000).collect();
    let mut buffer = device.zeroed(values.len() + 2)?;
    buffer.write(1, &values)?;
    same(buffer.to_vec()?, [0].into_iter().chain(values).chain([0]))?;
    let mut middle = [0; 3];
    buffer.read(1001, &mut middle)?;
    same(middle.to_vec(), [1000, 1001, 1002])?;

    for outcome in [
        buffer.write(buffer.len(), &[1]),
        buffer.read(usize::MAX, &mut middle),
    ] {
        ensure!(
            matches!(outcome, Err(Error::InvalidArgument(_))),
            "a range past the end gave {outcome:?}"
        );
    }
    for len in [1 << 50, usize::MAX] {
        let outcome = device.zeroed::<u32>(len);
        ensure!(
            matches!(outcome, Err(Error::OutOfMemory { .. })),
            "{len} elements gave {outcome:?}"
        );
    }
    let mut empty = device.zeroed(0)?;
    device.launch(0, increment(&mut empty))?;
    device.launch(5, increment(&mut empty))?;
    same(empty.copy_to(device)?.to_vec()?, [])
}

fn streams(device: &Device, _: &Device) -> Result<()> {
    let streams = [
        device.new_stream()?,
        device.new_stream()?,
        device.default_stream(),
    ];
    ensure!(
        streams[0].as_raw().is_null() == (device.as_raw() == RawDevice::Cpu),
        "a raw handle is wrong"
    );
    let mut values = device.upload(&[0; 1000])?;
    let mut copies = device.zeroed(1000)?;
    let start = streams[0].record()?;
    for round in 0..12 {
        streams[round % 3].launch(1000, increment(&mut values))?;
        streams[(round + 1) % 3].launch(1000, copy(&values, &mut copies))?;
    }
    let time = streams[0].record()?.elapsed_since(&start)?;
    ensure!(!time.is_zero(), "24 kernels took no time");
    drop((values, streams));
    same(copies.to_vec()?, [12; 1000])
}

fn threads(device: &Device, _: &Device) -> Result<()> {
    in_threads(4, |number| {
        let start = number as u32;
        let stream = device.new_stream()?;
        let mut values = device.upload(&[start; 500])?;
        for _ in 0..5 {
            stream.launch(500, increment(&mut values))?;
        }
        same(values.to_vec()?, [start + 5; 500])
    })?;
    Ok(())
}

fn peers(device: &Device, other: &Device) -> Result<()> {
    let mut here = device.upload(&[1; 3000])?;
    device.launch(3000, increment(&mut here))?;
    let mut there = here.copy_to(other)?;
    let outcome = device.launch(3000, increment(&mut there));
    ensure!(
        matches!(outcome, Err(Error::InvalidArgument(_))),
        "another device's buffer gave {outcome:?}"
    );
    other.launch(3000, increment(&mut there))?;
    here.copy_from(0, &there)?;
    same(here.to_vec()?, [3; 3000])
}

/// Checks that `launch` has `expected` threads, and that the last has the right index.
fn count(device: &Device, launch: Launch, expected: u64) -> Result<()> {
    let mut all = device.total()?;
    let mut last = device.zeroed(1)?;
    device.launch(launch, count_threads(&mut all, &mut last))?;
    same(
        vec![all.get()?, last.to_vec()?[0]],
        [expected, expected - 1],
    )
}

/// More blocks along y and z than a driver takes at once.
fn parts(device: &Device, _: &Device) -> Result<()> {
    for threads in [[1, 66_000, 1], [1, 1, 66_000]] {
        count(device, Launch::new(threads).with_block([1; 3]), 66_000)?;
    }
    Ok(())
}

fn huge(device: &Device, _: &Device) -> Result<()> {
    for threads in [(1 << 32) - 1, 1 << 32, 1 << 33] {
        let launch = Launch::new(threads).with_block([128, 1, 1]);
        count(device, launch, threads as u64)?;
    }
    Ok(())
}
