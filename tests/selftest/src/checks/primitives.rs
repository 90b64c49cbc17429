use anyhow::{Result, ensure};
use fatbin::{Buffer, Device, Plain};
use fatbin_primitives::{self as primitives, Add, ByValue, Operation, Scratch};
use selftest::primitives::{Below, Compose};

use super::{Checks, random, room, same};

pub const CHECKS: Checks = &[
    ("reduce", reduce),
    ("scan", scan),
    ("compact", compact),
    ("histogram", histogram),
    ("sort", sort),
    ("huge-primitives", huge),
];

/// Several tiles of any algorithm, and a part of one.
const LEN: usize = 27_011;

/// The second makes blocks give up waiting for each other.
fn scratches(device: &Device) -> [Scratch; 2] {
    [Scratch::new(device), Scratch::__without_progress(device)]
}

fn reduce(device: &Device, _: &Device) -> Result<()> {
    let mut scratch = Scratch::new(device);
    for len in [LEN, 1, 0] {
        let values = random(len, u32::MAX);
        let sum = primitives::reduce(&device.upload(&values)?, Add, &mut scratch)?;
        same(vec![sum], [values.into_iter().fold(0, u32::wrapping_add)])?;
    }
    Ok(())
}

fn scan(device: &Device, _: &Device) -> Result<()> {
    // An odd factor forgets nothing of what came before.
    let function = |number: u32| [number | 1, number >> 8];
    let functions: Vec<_> = random(LEN, u32::MAX).into_iter().map(function).collect();
    let mut totals = vec![Compose::IDENTITY];
    for (index, &function) in functions.iter().enumerate() {
        totals.push(Compose.combine(totals[index], function));
    }
    let input = device.upload(&functions)?;
    let mut output = device.zeroed(LEN)?;
    let [mut waiting, mut giving_up] = scratches(device);
    primitives::inclusive_scan(&input, &mut output, Compose, &mut waiting)?;
    same(output.to_vec()?, totals[1..].to_vec())?;
    primitives::exclusive_scan(&input, &mut output, Compose, &mut giving_up)?;
    same(output.to_vec()?, totals[..LEN].to_vec())
}

fn compact(device: &Device, _: &Device) -> Result<()> {
    let values = random(LEN, 999);
    let input = device.upload(&values)?;
    for mut scratch in scratches(device) {
        let mut output = device.zeroed(LEN)?;
        let count = primitives::compact(&input, &mut output, Below(700), &mut scratch)?;
        let expected = values.iter().copied().filter(|&value| value < 700);
        same(output.to_vec()?[..count].to_vec(), expected)?;
    }
    Ok(())
}

fn histogram(device: &Device, _: &Device) -> Result<()> {
    // Some bins are past those in shared memory, and some values past the bins.
    const BINS: usize = 9000;
    let values = random(LEN, 9999);
    let mut expected = vec![0; 10_000];
    for &value in &values {
        expected[value as usize] += 1;
    }
    let mut counts = device.zeroed(BINS)?;
    primitives::histogram(&device.upload(&values)?, &mut counts, ByValue)?;
    same(counts.to_vec()?, expected.into_iter().take(BINS))
}

fn sort(device: &Device, _: &Device) -> Result<()> {
    const PAIRS: u32 = 6007;
    let numbers = random(PAIRS as usize, 2000).into_iter();
    let unsorted: Vec<_> = numbers.map(|number| (number * 65) as i16).collect();
    let mut keys = device.upload(&unsorted)?;
    let mut indices = device.upload(&Vec::from_iter(0..PAIRS))?;
    primitives::sort_pairs(&mut keys, &mut indices, &mut Scratch::new(device))?;

    let mut expected: Vec<_> = unsorted.into_iter().zip(0..PAIRS).collect();
    expected.sort_unstable();
    let pairs = keys.to_vec()?.into_iter().zip(indices.to_vec()?);
    same(pairs.collect(), expected)
}

/// The huge inputs repeat after this many elements. It is odd, so a wrapped index finds another.
const PERIOD: usize = 65_521;
const PERIODS: usize = 65_600;
const HUGE: usize = PERIOD * PERIODS;

/// Past 2^32 elements.
fn huge(device: &Device, _: &Device) -> Result<()> {
    // The scan's input and output are the largest.
    room::needs_free_gigabytes(device, 72)?;
    room::needs_buffer_of(device, size_of::<[u32; 2]>() * HUGE)?;

    let [mut scratch, mut giving_up] = scratches(device);
    huge_scan(device, &mut scratch, HUGE)?;
    // Far more blocks than a GPU holds at once, so that the first to run wait in vain.
    huge_scan(device, &mut giving_up, 1 << 24)?;

    let numbers = repeating(device, HUGE, PERIOD, |index| index as u32)?;
    let sum = primitives::reduce(&numbers, Add, &mut scratch)?;
    same(vec![sum], [(HUGE * (PERIOD - 1) / 2) as u32])?;

    let mut counts = device.zeroed(PERIOD)?;
    primitives::histogram(&numbers, &mut counts, ByValue)?;
    same(counts.to_vec()?, vec![PERIODS as u64; PERIOD])?;

    let mut kept = device.zeroed(HUGE)?;
    let all_but_last = Below(PERIOD as u32 - 1);
    let count = primitives::compact(&numbers, &mut kept, all_but_last, &mut scratch)?;
    same(vec![count], [HUGE - PERIODS])?;
    same_samples(&kept, count, |index| (index % (PERIOD - 1)) as u32)?;

    kept.zero()?;
    primitives::histogram(&kept, &mut counts, ByValue)?;
    ensure!(counts.to_vec()?[0] == HUGE as u64, "a bin's count is wrong");
    drop((numbers, kept));
    huge_sort(device, &mut scratch)
}

fn huge_sort(device: &Device, scratch: &mut Scratch) -> Result<()> {
    // With another period than the keys', a value tells which of the equal keys it came with.
    const VALUES: usize = PERIOD + 2;
    let key = |index: usize| (index as i16).wrapping_add(i16::MIN);
    let mut keys = repeating(device, HUGE, PERIOD, key)?;
    let mut values = repeating(device, HUGE, VALUES, |index| index as u32)?;
    primitives::sort_pairs(&mut keys, &mut values, scratch)?;
    same_samples(&keys, HUGE, |index| key(index / PERIODS))?;
    same_samples(&values, HUGE, |index| {
        let old_index = index % PERIODS * PERIOD + index / PERIODS;
        (old_index % VALUES) as u32
    })
}

fn huge_scan(device: &Device, scratch: &mut Scratch, len: usize) -> Result<()> {
    let input = repeating(device, len, PERIOD, |index| [1, index as u32])?;
    let mut output = device.zeroed(len)?;
    primitives::exclusive_scan(&input, &mut output, Compose, scratch)?;
    let sum_below = |end: usize| end * end.saturating_sub(1) / 2;
    same_samples(&output, len, |index| {
        let sum = index / PERIOD * sum_below(PERIOD) + sum_below(index % PERIOD);
        [1, sum as u32]
    })
}

/// A buffer whose elements depend on their index within a `period`.
fn repeating<T: Plain>(
    device: &Device,
    len: usize,
    period: usize,
    element: fn(usize) -> T,
) -> Result<Buffer<T>> {
    let periods = Vec::from_iter((0..16 * period).map(|index| element(index % period)));
    let on_device = device.upload(&periods)?;
    let mut buffer = device.zeroed(len)?;
    let rest = len % periods.len();
    for start in (0..len - rest).step_by(periods.len()) {
        buffer.copy_from(start, &on_device)?;
    }
    buffer.write(len - rest, &periods[..rest])?;
    Ok(buffer)
}

/// Compares a thousand stretches of the first `len` elements, with those at both ends and at 2^32.
fn same_samples<T: Plain + PartialEq + std::fmt::Debug>(
    buffer: &Buffer<T>,
    len: usize,
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    const STRETCH: usize = 20_000;
    let spread = (0..=1000).map(|nth| nth * len / 1000);
    for start in spread.chain([(1 << 32) - STRETCH / 2]) {
        let start = start.min(len - STRETCH);
        let mut found = vec![expected(0); STRETCH];
        buffer.read(start, &mut found)?;
        let outcome = same(found, (start..start + STRETCH).map(&expected));
        outcome.map_err(|error| error.context(format!("from {start} on")))?;
    }
    Ok(())
}
