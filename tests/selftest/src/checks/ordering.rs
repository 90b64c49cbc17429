//! Work on many streams and threads.

use std::sync::Barrier;
use std::thread;

use anyhow::{Result, bail, ensure};
use fatbin::{Device, Error};
use futures_executor::block_on;
use selftest::device_library::increment;
use selftest::panics::copy;

use super::{Checks, in_threads, is_gpu, same, storm};

pub const CHECKS: Checks = &[
    ("relay", relay),
    ("readers", readers),
    ("storm", storm::check),
    ("awaiting", awaiting),
    ("stream-panics", stream_panics),
];

/// Streams hand a value on, and all are dropped on the way. Nothing asks for a result until the end.
fn relay(device: &Device, _: &Device) -> Result<()> {
    let mut baton = device.upload(&[0; 100])?;
    for _ in 0..10 {
        let stream = device.new_stream()?;
        let mut next = stream.temporary(100)?;
        stream.launch(100, copy(&baton, &mut next))?;
        stream.launch(100, increment(&mut next))?;
        baton = next;
    }
    same(device.default_stream().download(&baton)?.wait()?, [10; 100])
}

/// Two threads start readers of a new buffer at once. Then it is written, or dropped and its memory used again.
fn readers(device: &Device, _: &Device) -> Result<()> {
    let streams = [device.new_stream()?, device.new_stream()?];
    for round in 0..20 {
        let mut source = device.upload(&[round; 64])?;
        let start = Barrier::new(2);
        let copies = in_threads(2, |number| {
            let output = streams[number].temporary(64);
            start.wait();
            let mut output = output?;
            streams[number].launch(64, copy(&source, &mut output))?;
            Ok(output)
        })?;
        if round % 2 == 0 {
            drop(source);
            source = device.zeroed(64)?;
        }
        source.fill(99)?;
        device.synchronize()?;
        for output in copies {
            same(output.to_vec()?, [round; 64])?;
        }
    }
    Ok(())
}

fn awaiting(device: &Device, other: &Device) -> Result<()> {
    let stream = device.new_stream()?;
    let mut values = stream.upload(&[1; 300])?;
    let mut downloads = Vec::new();
    for _ in 0..4 {
        stream.launch(300, increment(&mut values))?;
        downloads.push(stream.download(&values)?);
    }
    let [forgotten, awaited, polled, waited] = downloads.try_into().expect("four");
    drop(forgotten.into_future());
    same(block_on(awaited.into_future())?, [3; 300])?;
    while !polled.is_done()? {
        thread::yield_now();
    }
    same(polled.wait()?, [4; 300])?;
    same(waited.wait()?, [5; 300])?;

    for waiting in [device.new_stream()?, other.new_stream()?] {
        stream.launch(300, increment(&mut values))?;
        let event = stream.record()?;
        waiting.wait_for(&event)?;
        block_on(waiting.record()?.into_future())?;
        ensure!(event.is_done()?, "a stream has not waited for an event");
    }
    Ok(())
}

fn has_panicked(outcome: fatbin::Result<impl Sized>, index: usize) -> Result<()> {
    let message = format!("the index is {index}");
    match outcome.map(drop) {
        Err(error @ Error::KernelPanic { .. }) if error.to_string().ends_with(&message) => Ok(()),
        other => bail!("expected a panic at index {index}, got {other:?}"),
    }
}

fn stream_panics(device: &Device, _: &Device) -> Result<()> {
    let first = device.new_stream()?;
    let second = device.new_stream()?;
    let clean = device.new_stream()?;
    let follower = device.new_stream()?;
    let one = device.upload(&[7])?;
    let two = device.upload(&[7, 8])?;
    let mut a = device.zeroed(3)?;
    let mut b = device.zeroed(3)?;
    let mut c = device.zeroed(3)?;
    let mut d = device.zeroed(3)?;
    if !is_gpu(device) {
        has_panicked(first.launch(2, copy(&one, &mut a)), 1)?;
        return Ok(first.synchronize()?);
    }

    first.launch(1, copy(&one, &mut a))?;
    let before = first.record()?;
    first.launch(2, copy(&one, &mut a))?;
    second.launch(3, copy(&two, &mut b))?;
    clean.launch(2, copy(&two, &mut c))?;
    follower.launch(1, copy(&a, &mut d))?;
    has_panicked(second.synchronize(), 2)?;
    has_panicked(follower.synchronize(), 1)?;
    clean.synchronize()?;
    before.wait()?;
    same(c.to_vec()?, [7, 8, 0])?;
    has_panicked(a.to_vec(), 1)?;
    // Each has reported once.
    for stream in [&first, &second, &follower] {
        stream.launch(2, copy(&two, &mut a))?;
        stream.synchronize()?;
    }

    // The panic of a dropped stream stays with what it wrote, and not with the memory's next owner.
    first.launch(2, copy(&one, &mut a))?;
    second.launch(3, copy(&two, &mut b))?;
    drop((first, second, b));
    has_panicked(a.to_vec(), 1)?;
    same(clean.to_vec(&clean.zeroed::<u32>(3)?)?, [0; 3])
}
