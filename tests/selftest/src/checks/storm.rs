//! Threads launch, copy and drop at random, on streams that they share. `SELFTEST_SEED` picks other steps.

use std::ops::Range;

use anyhow::{Context, Result};
use fastrand::Rng;
use fatbin::{Buffer, Device, Stream};
use selftest::device_library::increment;
use selftest::panics::copy;

use super::{in_threads, same};

const THREADS: usize = 4;
const STEPS: usize = 60;
const LEN: usize = 48;

/// A buffer, and what it must hold.
struct Tracked {
    buffer: Buffer<u32>,
    model: Vec<u32>,
}

impl Tracked {
    fn new(stream: &Stream, first: u32) -> Result<Self> {
        let model = Vec::from_iter((first..).take(LEN));
        let buffer = stream.upload(&model)?;
        Ok(Self { buffer, model })
    }
}

pub fn check(device: &Device, _: &Device) -> Result<()> {
    let seed: u64 = match std::env::var("SELFTEST_SEED") {
        Ok(text) => text.parse()?,
        Err(_) => 0,
    };
    let streams = [
        device.default_stream(),
        device.new_stream()?,
        device.new_stream()?,
    ];
    let shared = Tracked::new(&streams[0], 1_000_000)?;
    in_threads(THREADS, |number| {
        let mut random = Rng::with_seed(THREADS as u64 * seed + number as u64);
        let mut own = [
            Tracked::new(&streams[1], 0)?,
            Tracked::new(&streams[2], 500)?,
        ];
        for step in 0..STEPS {
            // One choice more than there are streams stands for a new one.
            let choice = random.usize(..streams.len() + 1);
            let stream = match streams.get(choice) {
                Some(stream) => stream.clone(),
                None => device.new_stream()?,
            };
            random.shuffle(&mut own);
            let [target, source] = &mut own;
            let source = if random.bool() { &shared } else { &*source };
            take_step(&stream, &mut random, target, source)
                .with_context(|| format!("step {step} of thread {number}"))?;
        }
        for tracked in own {
            same(tracked.buffer.to_vec()?, tracked.model)?;
        }
        Ok(())
    })?;
    Ok(())
}

fn random_range(random: &mut Rng, len: usize) -> Range<usize> {
    let start = random.usize(..=LEN - len);
    start..start + len
}

fn take_step(
    stream: &Stream,
    random: &mut Rng,
    target: &mut Tracked,
    source: &Tracked,
) -> Result<()> {
    let len = random.usize(1..=LEN);
    let to = random_range(random, len);
    let from = random_range(random, len);
    let mut view = target.buffer.view_mut(to.clone())?;
    let model = &mut target.model[to];
    let source_view = source.buffer.view(from.clone())?;
    let source_model = &source.model[from];
    let value = random.u32(..1000);
    match random.u8(..9) {
        0 | 1 => {
            stream.launch(len, increment(&mut view))?;
            model.iter_mut().for_each(|number| *number += 1);
        }
        2 | 3 => {
            stream.launch(len, copy(&source_view, &mut view))?;
            model.copy_from_slice(source_model);
        }
        4 => {
            stream.copy(&mut view, &source_view)?;
            model.copy_from_slice(source_model);
        }
        5 => {
            let mut pinned = stream.device().pinned(len)?;
            stream.copy(&mut pinned, &source_view)?;
            stream.device().default_stream().copy(&mut view, &pinned)?;
            model.copy_from_slice(source_model);
        }
        6 => {
            stream.fill(&mut view, value)?;
            model.fill(value);
        }
        7 => *target = Tracked::new(stream, value)?,
        _ => same(stream.to_vec(&view)?, model.iter().copied())?,
    }
    Ok(())
}
