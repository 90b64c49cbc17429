//! `fatbin-primitives` against CUB, on random numbers.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use fatbin::Buffer;
use fatbin_bench::primitives::IsOdd;
use fatbin_primitives::{self as primitives, Add, ByValue, Scratch};

use crate::bench::Bench;
use crate::rig::random;
use crate::timing::{Work, compare, medians};

const LEN: usize = 1 << 28;
const SIZE: [usize; 2] = [LEN, 1];

/// The same numbers, on the host and on the device.
struct Input {
    numbers: Vec<u32>,
    buffer: Buffer<u32>,
}

pub fn run(bench: &Bench) -> Result<()> {
    let numbers = random(1, LEN, |random| random.u32(..));
    let buffer = bench.device.upload(&numbers)?;
    let input = Input { numbers, buffer };
    for case in [reduce, scan, compact, histogram, sort] {
        case(bench, &input, &mut Scratch::new(&bench.device))?;
    }
    Ok(())
}

fn time(bench: &Bench, what: &str, works: [Work; 2]) -> Result<()> {
    let [ours, peer] = medians(works, bench.on_device(5))?;
    compare(what, ours, "CUB", peer);
    Ok(())
}

fn reduce(bench: &Bench, input: &Input, scratch: &mut Scratch) -> Result<()> {
    let expected = input.numbers.iter().copied().fold(0, u32::wrapping_add);
    let mut sum = bench.device.zeroed(1)?;
    let mut ours = |sum: &mut _| primitives::reduce_into(&input.buffer, sum, Add, scratch);
    let mut peer = bench.peer("cub_reduce", &input.buffer, &sum, SIZE)?;

    ours(&mut sum)?;
    ensure!(sum.to_vec()? == [expected], "our sum is wrong");
    sum.zero()?;
    peer()?;
    ensure!(sum.to_vec()? == [expected], "CUB's sum is wrong");
    time(bench, "reduce", [&mut || ours(&mut sum), &mut peer])
}

fn scan(bench: &Bench, input: &Input, scratch: &mut Scratch) -> Result<()> {
    let mut expected = input.numbers.clone();
    for index in 1..LEN {
        expected[index] = expected[index].wrapping_add(expected[index - 1]);
    }
    let mut sums = bench.device.zeroed(LEN)?;
    let mut ours = |sums: &mut _| primitives::inclusive_scan(&input.buffer, sums, Add, scratch);
    let mut peer = bench.peer("cub_scan", &input.buffer, &sums, SIZE)?;

    ours(&mut sums)?;
    ensure!(sums.to_vec()? == expected, "our scan is wrong");
    sums.zero()?;
    peer()?;
    ensure!(sums.to_vec()? == expected, "CUB's scan is wrong");
    time(bench, "scan", [&mut || ours(&mut sums), &mut peer])
}

/// Both bring the count to the host.
fn compact(bench: &Bench, input: &Input, scratch: &mut Scratch) -> Result<()> {
    let mut expected = input.numbers.clone();
    expected.retain(|number| number % 2 == 1);
    let mut odd = bench.device.zeroed(expected.len())?;
    let count = bench.device.zeroed::<u32>(1)?;
    let mut ours = |odd: &mut _| primitives::compact(&input.buffer, odd, IsOdd, scratch);
    let mut launch_peer = bench.peer_of_two("cub_compact", &input.buffer, &count, &odd, SIZE)?;
    let mut peer = || launch_peer().and_then(|()| count.to_vec());

    ensure!(ours(&mut odd)? == expected.len(), "our count is wrong");
    ensure!(odd.to_vec()? == expected, "our compaction is wrong");
    odd.zero()?;
    ensure!(peer()? == [expected.len() as u32], "CUB's count is wrong");
    ensure!(odd.to_vec()? == expected, "CUB's compaction is wrong");
    let works: [Work; 2] = [&mut || ours(&mut odd).map(drop), &mut || peer().map(drop)];
    time(bench, "compact", works)
}

fn histogram(bench: &Bench, input: &Input, _: &mut Scratch) -> Result<()> {
    let bytes: Vec<u8> = input.numbers.iter().map(|&number| number as u8).collect();
    let mut expected = [0_u32; 256];
    for &byte in &bytes {
        expected[usize::from(byte)] += 1;
    }
    let bytes = bench.device.upload(&bytes)?;
    let mut counts = bench.device.zeroed(256)?;
    let peer_counts = bench.device.zeroed::<u32>(256)?;
    let ours = |counts: &mut _| primitives::histogram(&bytes, counts, ByValue);
    let mut peer = bench.peer("cub_histogram", &bytes, &peer_counts, SIZE)?;

    ours(&mut counts)?;
    ensure!(
        counts.to_vec()? == expected.map(u64::from),
        "our histogram is wrong"
    );
    peer()?;
    ensure!(
        peer_counts.to_vec()? == expected,
        "CUB's histogram is wrong"
    );
    time(
        bench,
        "histogram of bytes",
        [&mut || ours(&mut counts), &mut peer],
    )
}

#[derive(PartialEq)]
struct Pairs {
    keys: Vec<u32>,
    values: Vec<u32>,
}

/// Pairs of a key and its first index, and then keys alone.
fn sort(bench: &Bench, input: &Input, scratch: &mut Scratch) -> Result<()> {
    let device = &bench.device;
    let indices = device.upload(&Vec::from_iter(0..LEN as u32))?;
    let keys = RefCell::new(device.zeroed(LEN)?);
    let values = RefCell::new(device.zeroed(LEN)?);
    let unsort = || {
        keys.borrow_mut().copy_from(0, &input.buffer)?;
        values.borrow_mut().copy_from(0, &indices)
    };
    let result_of = |sort: Work| -> Result<_> {
        unsort()?;
        sort()?;
        Ok(Pairs {
            keys: keys.borrow().to_vec()?,
            values: values.borrow().to_vec()?,
        })
    };
    // Sorted keys would be another job, so every run starts anew. The copies keep the GPU busy meanwhile.
    let stream = device.default_stream();
    let time_one = |sort: Work| {
        unsort()?;
        let start = stream.record()?;
        sort()?;
        Ok(stream.record()?.elapsed_since(&start)?.as_secs_f64())
    };

    let mut ours =
        || primitives::sort_pairs(&mut keys.borrow_mut(), &mut values.borrow_mut(), scratch);
    let mut peer = bench.peer("cub_sort_pairs", &values.borrow(), &keys.borrow(), SIZE)?;
    let sorted = result_of(&mut ours)?;
    ensure!(sorted.keys.is_sorted(), "our pairs are not sorted");
    ensure!(sorted == result_of(&mut peer)?, "our pairs are not CUB's");
    let [time, peer_time] = medians([&mut ours, &mut peer], time_one)?;
    compare("sort of pairs", time, "CUB", peer_time);

    let mut ours = || primitives::sort(&mut keys.borrow_mut(), scratch);
    let mut peer = bench.peer("cub_sort", &keys.borrow(), &keys.borrow(), SIZE)?;
    ensure!(
        result_of(&mut ours)?.keys == sorted.keys,
        "our keys are wrong"
    );
    ensure!(
        result_of(&mut peer)?.keys == sorted.keys,
        "CUB's keys are wrong"
    );
    let [time, peer_time] = medians([&mut ours, &mut peer], time_one)?;
    compare("sort of keys", time, "CUB", peer_time);
    Ok(())
}
