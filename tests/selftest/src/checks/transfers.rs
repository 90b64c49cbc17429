//! Views, pinned memory, copies, fills and the pool.

use anyhow::{Result, ensure};
use fatbin::{Device, Error};
use selftest::device_library::{Padded, increment};
use selftest::panics::copy;

use super::{Checks, is_refused, random, room, same};

pub const CHECKS: Checks = &[
    ("views", views),
    ("copies", copies),
    ("long-copies", long_copies),
    ("fills", fills),
    ("pool", pool),
    ("huge-pool", huge_pool),
];

fn views(device: &Device, _: &Device) -> Result<()> {
    let mut values = device.upload(&[0, 10, 20, 30, 40, 50, 60])?;
    let streams = [device.new_stream()?, device.new_stream()?];
    let (mut left, mut right) = values.split_at_mut(3)?;
    // More threads than elements must not reach past a view.
    streams[0].launch(100, increment(&mut left))?;
    streams[1].launch(100, increment(&mut right.view_mut(1..=2)?))?;
    streams[1].launch(1, copy(&left.view(1..)?.view(1..)?, &mut right))?;
    same(right.to_vec()?, [21, 41, 51, 60])?;
    is_refused(right.split_at_mut(5), "not within 4")?;
    is_refused(values.view(2..=usize::MAX), "not within 7")?;
    same(values.view(7..)?.to_vec()?, [])?;
    same(values.to_vec()?, [1, 11, 21, 21, 41, 51, 60])
}

/// Through every pair of kinds of memory, each copy on another stream than the last.
fn copies(device: &Device, other: &Device) -> Result<()> {
    const LEN: usize = 1000;
    let values = random(LEN, u32::MAX - 1);
    let first = device.new_stream()?;
    let second = device.new_stream()?;
    let far = other.new_stream()?;
    let mut pinned = device.pinned(LEN)?;
    let mut pinned_too = device.pinned(LEN)?;
    let mut here = first.temporary(LEN)?;
    let mut here_too = second.temporary(LEN)?;
    let mut there = other.zeroed(LEN)?;
    let mut pinned_there = other.pinned(LEN)?;
    same(pinned.as_slice()?.to_vec(), [0; LEN])?;

    pinned.as_mut_slice()?.copy_from_slice(&values);
    first.copy(&mut here, &pinned)?;
    // This must wait for the copy.
    pinned.as_mut_slice()?.fill(0);
    second.copy(&mut here_too, &here)?;
    first.launch(LEN, increment(&mut here_too))?;
    second.copy(&mut there, &here_too)?;
    first.zero(&mut here_too)?;
    far.copy(&mut pinned, &there)?;
    first.copy(&mut pinned_too, &pinned)?;
    far.copy(&mut there, &pinned_too)?;
    first.copy(&mut here, &there)?;
    second.copy(&mut pinned_there, &here)?;
    first.copy(&mut here_too, &pinned_there)?;
    second.copy(&mut pinned, &here_too)?;
    drop((here, here_too, there, pinned_there, pinned_too));
    same(
        pinned.as_slice()?.to_vec(),
        values.iter().map(|value| value + 1),
    )?;

    is_refused(
        first.copy(&mut device.zeroed(3)?, &pinned),
        "1000 elements to 3",
    )?;
    is_refused(first.read(&pinned, &mut [0; 2]), "1000 elements to 2")?;
    first.copy(&mut device.zeroed::<u32>(0)?, &device.pinned(0)?)?;
    Ok(first.synchronize()?)
}

/// Long enough for several threads, with pieces that do not come out even.
fn long_copies(device: &Device, other: &Device) -> Result<()> {
    let values: Vec<u32> = (0..4_500_001).collect();
    let stream = device.new_stream()?;
    let there = stream.upload(&values)?.copy_to(other)?;
    let mut back = vec![0; values.len() - 1];
    stream.read(&there.copy_to(device)?.view(1..)?, &mut back)?;
    ensure!(back == values[1..], "the values have changed on the way");
    Ok(())
}

fn fills(device: &Device, _: &Device) -> Result<()> {
    let stream = device.new_stream()?;
    for len in [0, 1, 5461, 5462, 30_000] {
        let mut triples = device.zeroed::<[u32; 3]>(len + 2)?;
        stream.fill(&mut triples.view_mut(1..=len)?, [1, 2, 3])?;
        let filled = std::iter::repeat_n([1, 2, 3], len);
        same(
            triples.to_vec()?,
            [[0; 3]].into_iter().chain(filled).chain([[0; 3]]),
        )?;
    }
    let value = Padded { small: 1, large: 2 };
    let mut pinned = device.pinned(9000)?;
    stream.fill(&mut pinned, value)?;
    same(pinned.as_slice()?.to_vec(), [value; 9000])?;

    let mut numbers = device.zeroed(4)?;
    numbers.fill(-1.5)?;
    stream.zero(&mut numbers.view_mut(2..)?)?;
    same(numbers.to_vec()?, [-1.5, -1.5, 0.0, 0.0])
}

fn pool(device: &Device, _: &Device) -> Result<()> {
    // No other check has this size.
    const LEN: usize = 77_777;
    let stream = device.new_stream()?;
    let next = device.new_stream()?;
    let mut results = device.zeroed(40)?;
    let mut addresses = Vec::new();
    for round in 0..40 {
        // The second half takes turns between streams, so memory changes hands with work still on it.
        let stream = if round >= 20 && round % 2 == 1 {
            &next
        } else {
            &stream
        };
        let mut temporary = stream.temporary(LEN)?;
        addresses.push(temporary.as_raw());
        stream.write(&mut temporary.view_mut(..1)?, &[round as u32])?;
        stream.launch(1, copy(&temporary, &mut results.view_mut(round..=round)?))?;
    }
    same(results.to_vec()?, 0..40)?;
    same(device.zeroed::<u32>(LEN)?.to_vec()?, vec![0; LEN])?;

    let Some(memory) = device.memory()? else {
        return Ok(());
    };
    same(addresses[..20].to_vec(), [addresses[0]; 20])?;
    ensure!(
        memory.pooled_bytes >= 4 * LEN && memory.free_bytes > 0,
        "{memory:?}"
    );
    let error = device.zeroed::<u8>(1 << 50).map(drop).err();
    let has_sizes = matches!(
        error,
        Some(Error::OutOfMemory {
            free_bytes: Some(_),
            total_bytes: Some(_),
            ..
        })
    );
    ensure!(has_sizes, "a pebibyte gave {error:?}");
    same(device.upload(&[5])?.to_vec()?, [5])
}

/// Each allocation fits only once the last has been given back. It needs the GPU to itself.
fn huge_pool(device: &Device, _: &Device) -> Result<()> {
    let memory = room::gpu_memory(device)?;
    room::needs_buffer_of(device, memory.free_bytes / 16 * 12)?;

    let stream = device.new_stream()?;
    for sixteenths in [10, 11, 12] {
        let mut most = stream.temporary::<u32>(memory.free_bytes / 64 * sixteenths)?;
        stream.launch(100, increment(&mut most))?;
    }
    let pooled_bytes = || anyhow::Ok(device.memory()?.map_or(0, |memory| memory.pooled_bytes));
    ensure!(
        pooled_bytes()? > memory.free_bytes / 2,
        "a drop has freed the memory"
    );
    stream.synchronize()?;
    ensure!(
        pooled_bytes()? <= memory.total_bytes / 8,
        "a wait has left the pool too large"
    );
    device.release_memory()?;
    same(vec![pooled_bytes()?], [0])
}
