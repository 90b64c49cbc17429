use anyhow::{Context, Result, ensure};
use fatbin::{Device, Error, Launch};
use selftest::device_library::{self as kernels, Arguments, Padded};

use super::{Checks, random, same};

pub const CHECKS: Checks = &[
    ("ids", ids),
    ("rows", rows),
    ("arguments", arguments),
    ("sums", sums),
    ("atomics", atomics),
    ("bytes", bytes),
    ("shared", shared),
];

fn ids(device: &Device, _: &Device) -> Result<()> {
    let threads = [11, 7, 5];
    let block = [4, 3, 2];
    let mut ids = device.zeroed(11 * 7 * 5)?;
    let launch = Launch::new(threads).with_block([4, 3, 2]);
    device.launch(launch, kernels::report_ids(&mut ids))?;
    let expected = |index: usize| {
        let position = [index % 11, index / 11 % 7, index / 77];
        let in_block @ [x, y, z] = [0, 1, 2].map(|axis| position[axis] % block[axis]);
        let of_block = [0, 1, 2].map(|axis| position[axis] / block[axis]);
        [
            position,
            in_block,
            of_block,
            threads,
            block,
            [3, 3, 3],
            [index, x + 4 * y + 12 * z, device.wave_size()],
        ]
    };
    same(ids.to_vec()?, (0..ids.len()).map(expected))
}

/// The buffer ends one element early, so the last thread writes nothing.
fn rows(device: &Device, _: &Device) -> Result<()> {
    let mut table = device.zeroed(11)?;
    let mut refused = device.total()?;
    let launch = Launch::new([2, 2]).with_block([64, 1, 1]);
    device.launch(launch, kernels::write_rows(&mut table, &mut refused))?;
    same(table.to_vec()?, [0, 0, 1, 11, 2, 12, 0, 0, 21, 0, 22])?;
    same(vec![refused.get()?], [4 + 1])?;

    let too_large = Launch::new(1).with_block([257, 1, 1]);
    let outcome = device.launch(too_large, kernels::write_rows(&mut table, &mut refused));
    ensure!(
        matches!(outcome, Err(Error::InvalidArgument(_))),
        "a block past the kernel's limit gave {outcome:?}"
    );
    Ok(())
}

fn arguments(device: &Device, _: &Device) -> Result<()> {
    let padded = Padded {
        small: 0xdead_beef,
        large: u64::MAX - 5,
    };
    let sent = Arguments {
        byte: 200,
        padded,
        three: [1.5, -2.5, 1e300],
        negative: -3,
        flag: 1,
        odd: *b"eleven long",
    };
    let mut seen = device.zeroed(1)?;
    let call = kernels::echo(
        sent.byte,
        padded,
        &mut seen,
        sent.three,
        sent.negative,
        true,
        sent.odd,
    );
    device.launch(1, call)?;
    same(seen.to_vec()?, [sent])
}

/// Lengths around both wave sizes, small values and values that overflow 32 bits together.
fn sums(device: &Device, _: &Device) -> Result<()> {
    let mut all = device.total()?;
    let mut odd = device.total()?;
    let mut thirds = device.total()?;
    for len in [1, 31, 32, 33, 63, 64, 65, 1000] {
        for most in [100, u32::MAX] {
            all.reset()?;
            odd.reset()?;
            thirds.reset()?;
            let values = random(len, most);
            let uploaded = device.upload(&values)?;
            let call = kernels::add_some(&uploaded, &mut all, &mut odd, &mut thirds);
            device.launch(len, call)?;
            drop(uploaded);

            let found = vec![all.get()?, odd.get()?, thirds.get()?];
            let context = || format!("{len} values up to {most}");
            same(found, expected_sums(&values)).with_context(context)?;
        }
    }
    Ok(())
}

/// The sum of all, the sum of the odd ones, and how many of those are multiples of three.
fn expected_sums(values: &[u32]) -> [u64; 3] {
    let all = values.iter().copied().map(u64::from);
    let odd = all.clone().filter(|value| value % 2 == 1);
    let thirds = odd.clone().filter(|value| value % 3 == 0);
    [all.sum(), odd.sum(), thirds.count() as u64]
}

fn atomics(device: &Device, _: &Device) -> Result<()> {
    let values = random(300, u32::MAX);
    let mut bins = device.zeroed(7)?;
    let mut least = device.zeroed(1)?;
    let mut halves = device.zeroed(1)?;
    let uploaded = device.upload(&values)?;
    let call = kernels::use_atomics(&uploaded, &mut bins, &mut least, &mut halves);
    device.launch(300, call)?;
    drop(uploaded);

    let count_of = |bin| values.iter().filter(|&&value| value % 7 == bin).count() as u32;
    same(bins.to_vec()?, (0..7).map(count_of))?;
    let negated = values.iter().map(|&value| -i64::from(value));
    same(least.to_vec()?, negated.min())?;
    same(halves.to_vec()?, [150.0])?;

    let backwards = device.upload(&Vec::from_iter((0..300).rev()))?;
    let mut scattered = device.zeroed(300)?;
    // SAFETY: each index is there once.
    let call = unsafe { kernels::scatter(&backwards, &mut scattered) };
    device.launch(300, call)?;
    same(scattered.to_vec()?, (0..300).rev())
}

fn bytes(device: &Device, _: &Device) -> Result<()> {
    let bits = random(420, 1);
    let text: Vec<u8> = bits.iter().map(|&bit| 100 + 100 * bit as u8).collect();
    let mut results = device.zeroed(200)?;
    let uploaded = device.upload(&text)?;
    device.launch(200, kernels::work_on_bytes(&uploaded, &mut results))?;
    drop(uploaded);
    let expected = (0..200).map(|index| kernels::byte_work(&text, index));
    same(results.to_vec()?, expected)
}

fn shared(device: &Device, _: &Device) -> Result<()> {
    const LEN: usize = 700;
    for size in [256, 100] {
        let mut values = random(LEN, u32::MAX);
        let mut reversed = device.zeroed(LEN)?;
        let mut sums = device.zeroed(LEN.div_ceil(size))?;
        let uploaded = device.upload(&values)?;
        let launch = Launch::new(LEN).with_block([size as u32, 1, 1]);
        let call = kernels::reverse_blocks(&uploaded, &mut reversed, &mut sums);
        device.launch(launch, call)?;
        drop(uploaded);

        // The threads past the end have zeros.
        values.resize(LEN.next_multiple_of(size), 0);
        let blocks = values.chunks(size);
        let backwards = blocks.clone().flat_map(|block| block.iter().rev());
        same(reversed.to_vec()?, backwards.copied().take(LEN))?;
        let sum_of = |block: &[u32]| block.iter().copied().map(u64::from).sum::<u64>();
        same(sums.to_vec()?, blocks.map(|block| 1000 + sum_of(block)))?;
    }
    Ok(())
}
