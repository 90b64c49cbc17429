use anyhow::{Context, Result};
use fatbin::{Device, Launch};
use selftest::waves::{self as kernels, Affine, InBlock, InWave};

use super::{Checks, random, same};

pub const CHECKS: Checks = &[
    ("waves", waves),
    ("split-waves", split_waves),
    ("wave-barrier", wave_barrier),
    ("blocks", blocks),
    ("block-barrier", block_barrier),
];

/// Whole waves, and waves that are filled in part, of 32 lanes and of 64.
const BLOCKS: [[u32; 3]; 7] = [
    [1, 1, 1],
    [31, 1, 1],
    [33, 1, 1],
    [128, 1, 1],
    [100, 1, 1],
    [5, 7, 3],
    [1024, 1, 1],
];

/// Two blocks, of which the second has only one thread inside, and a value for each of their threads.
fn two_blocks(block: [u32; 3]) -> (Launch, Vec<u32>) {
    let launch = Launch::new(block[0] as usize + 1).with_block(block);
    let threads = block.iter().product::<u32>() as usize;
    (launch, random(2 * threads, u32::MAX))
}

fn compose(values: &[u32]) -> Affine {
    let functions = values.iter().map(|&value| Affine::of(value));
    functions.reduce(Affine::then).expect("there is a value")
}

/// The inclusive and the exclusive scan at `place`.
fn scans(values: &[u32], place: usize) -> [Affine; 2] {
    let earlier = values[..place].iter().map(|&value| Affine::of(value));
    [
        compose(&values[..=place]),
        earlier.fold(Affine::START, Affine::then),
    ]
}

fn sum(values: &[u32]) -> u64 {
    values.iter().map(|&value| u64::from(value)).sum()
}

/// What thread `place` of a block should see in waves of `size` lanes.
fn in_wave(block: &[u32], size: usize, place: usize) -> InWave {
    let number = place / size;
    let lane = place % size;
    let wave = block.chunks(size).nth(number).expect("it is in the block");
    let value = wave[lane];
    let of_lane = |source: usize| wave.get(source).copied().unwrap_or(value);
    let odd_bits = wave.iter().map(|&value| u64::from(value % 2));
    let has_rare = wave.iter().any(|value| value.is_multiple_of(41));
    InWave {
        ids: [size, wave.len(), lane, number, block.len().div_ceil(size)],
        odd_lanes: odd_bits.rfold(0, |bits, bit| bits << 1 | bit),
        odd_lanes_before: wave[..lane].iter().map(|value| value % 2).sum(),
        any_and_all: [has_rare.into(), (!has_rare).into()],
        shuffled: [
            value as usize % 70,
            lane ^ 21,
            lane.wrapping_sub(3),
            lane + 5,
        ]
        .map(of_lane),
        sum: sum(wave),
        scans: scans(wave, lane),
    }
}

/// Each thread's block, and its place in that.
fn places(values: &[u32]) -> impl Iterator<Item = (&[u32], usize)> {
    let blocks = values.chunks(values.len() / 2);
    blocks.flat_map(|block| (0..block.len()).map(move |place| (block, place)))
}

fn waves(device: &Device, _: &Device) -> Result<()> {
    for block in BLOCKS {
        let (launch, values) = two_blocks(block);
        let mut seen = device.zeroed(values.len())?;
        device.launch(
            launch,
            kernels::use_waves(&device.upload(&values)?, &mut seen),
        )?;
        let expected = places(&values).map(|(block, at)| in_wave(block, device.wave_size(), at));
        same(seen.to_vec()?, expected).with_context(|| format!("blocks of {block:?}"))?;
    }
    Ok(())
}

fn split_waves(device: &Device, _: &Device) -> Result<()> {
    let (launch, values) = two_blocks([100, 1, 1]);
    let mut seen = device.zeroed(values.len())?;
    let untouched = seen.to_vec()?[0];
    device.launch(
        launch,
        kernels::use_split_waves(&device.upload(&values)?, &mut seen),
    )?;
    let expected = places(&values).map(|(block, place)| match place / 8 % 2 {
        0 => in_wave(block, device.wave_size().min(8), place),
        _ => untouched,
    });
    same(seen.to_vec()?, expected)
}

fn wave_barrier(device: &Device, _: &Device) -> Result<()> {
    let values = random(300, u32::MAX);
    let mut reversed = device.upload(&values)?;
    device.launch(300, kernels::reverse_waves(&mut reversed))?;
    let waves = values
        .chunks(100)
        .flat_map(|block| block.chunks(device.wave_size()));
    same(
        reversed.to_vec()?,
        waves.flat_map(|wave| wave.iter().rev().copied()),
    )
}

fn blocks(device: &Device, _: &Device) -> Result<()> {
    for block in BLOCKS {
        let (launch, values) = two_blocks(block);
        let mut seen = device.zeroed(values.len())?;
        device.launch(
            launch,
            kernels::use_blocks(&device.upload(&values)?, &mut seen),
        )?;
        let expected = places(&values).map(|(block, place)| {
            let [inclusive, exclusive] = scans(block, place);
            InBlock {
                sum: sum(block),
                greatest: block.iter().copied().fold(u32::MIN, u32::max).into(),
                least: block.iter().copied().fold(u32::MAX, u32::min).into(),
                scans: [inclusive, compose(block), exclusive, compose(block)],
            }
        });
        same(seen.to_vec()?, expected).with_context(|| format!("blocks of {block:?}"))?;
    }
    Ok(())
}

fn block_barrier(device: &Device, _: &Device) -> Result<()> {
    let values = random(3 * 96, u32::MAX);
    let mut reversed = device.upload(&values)?;
    device.launch(values.len(), kernels::reverse_in_place(&mut reversed))?;
    let blocks = values.chunks(96);
    same(
        reversed.to_vec()?,
        blocks.flat_map(|block| block.iter().rev().copied()),
    )
}
