//! The kernels that mostly move memory.

use std::array::from_fn;

use anyhow::Result;
use fatbin::Device;
use fatbin_bench::suite::{histogram, scan, stencil, transpose};
use fatbin_device::Aligned;
use rayon::prelude::*;

use crate::contest::{RUNS, Times, ensure_close, random, time};

const LEN: usize = 1 << 22;
const SIDE: usize = LEN.isqrt();

fn diffuse(rate: f32, grid: &[f32], next: &mut [f32]) {
    let row_at = |y: usize| &grid[y * SIDE..][..SIDE];
    next.par_chunks_mut(SIDE).enumerate().for_each(|(y, next)| {
        let row = row_at(y);
        if y == 0 || y == SIDE - 1 {
            return next.copy_from_slice(row);
        }
        let above = row_at(y - 1);
        let below = row_at(y + 1);
        let next = &mut next[..SIDE];
        next[0] = row[0];
        for x in 1..SIDE - 1 {
            let around = above[x] + row[x - 1] + row[x + 1] + below[x];
            next[x] = row[x] + rate * (around - 4.0 * row[x]);
        }
        next[SIDE - 1] = row[SIDE - 1];
    });
}

pub fn stencil(cpu: &Device) -> Result<Times> {
    const RATE: f32 = 0.2;

    let grid = random(1, LEN, fastrand::Rng::f32);
    let buffer = cpu.upload(&grid)?;
    let mut found = cpu.zeroed(LEN)?;
    let mut expected = vec![0.0; LEN];
    let times = time(
        || cpu.launch([SIDE, SIDE], stencil::stencil(RATE, &buffer, &mut found)),
        || diffuse(RATE, &grid, &mut expected),
    )?;
    ensure_close(found.to_vec()?, expected, 1e-6)?;
    Ok(times)
}

fn count_bytes(words: &[u32]) -> [u32; 256] {
    let count = |words: &[u32]| {
        let mut counts = [0; 256];
        for word in words {
            for byte in word.to_le_bytes() {
                counts[usize::from(byte)] += 1;
            }
        }
        counts
    };
    let add = |left: [u32; 256], right: [u32; 256]| from_fn(|bin| left[bin] + right[bin]);
    words
        .par_chunks(1 << 14)
        .map(count)
        .reduce(|| [0; 256], add)
}

pub fn histogram(cpu: &Device) -> Result<Times> {
    // As many words for each thread as on a GPU.
    const THREADS: usize = LEN / 64;

    let words = random(1, LEN, |random| random.u32(..));
    let buffer = cpu.upload(&words)?;
    let mut found = cpu.zeroed(histogram::BINS)?;
    let mut expected = [0; 256];
    let times = time(
        || cpu.launch(THREADS, histogram::byte_histogram(&buffer, &mut found)),
        || expected = count_bytes(&words),
    )?;
    let of_all_runs = expected.map(|count| RUNS as u32 * count);
    ensure_close(found.to_vec()?, of_all_runs, 0.0)?;
    Ok(times)
}

fn scan_blocks(values: &[u32], totals: &mut [u32]) {
    const RUN: usize = 4 * scan::BLOCK;

    let runs = values.par_chunks(RUN).zip(totals.par_chunks_mut(RUN));
    runs.for_each(|(values, totals)| {
        let mut sum = 0;
        for (value, total) in values.iter().zip(totals) {
            sum += value;
            *total = sum;
        }
    });
}

pub fn scan(cpu: &Device) -> Result<Times> {
    let values = random(1, LEN, |random| random.u32(..1000));
    let fours: Vec<_> = values.as_chunks().0.iter().copied().map(Aligned).collect();
    let buffer = cpu.upload(&fours)?;
    let mut found = cpu.zeroed(fours.len())?;
    let mut expected = vec![0; LEN];
    let times = time(
        || cpu.launch(fours.len(), scan::block_scan(&buffer, &mut found)),
        || scan_blocks(&values, &mut expected),
    )?;
    let found = found.to_vec()?.into_iter().flat_map(|four| four.0);
    ensure_close(found, expected, 0.0)?;
    Ok(times)
}

/// In tiles of a cache line's width.
fn transpose_in_tiles(matrix: &[f32], transposed: &mut [f32]) {
    const TILE: usize = 16;

    let bands = transposed.par_chunks_mut(TILE * SIDE).enumerate();
    bands.for_each(|(band, rows)| {
        for first in (0..SIDE).step_by(TILE) {
            let tile: [[f32; TILE]; TILE] = from_fn(|y| {
                let source = &matrix[(first + y) * SIDE + band * TILE..][..TILE];
                from_fn(|x| source[x])
            });
            for (x, row) in rows.chunks_exact_mut(SIDE).take(TILE).enumerate() {
                for (element, source) in row[first..][..TILE].iter_mut().zip(&tile) {
                    *element = source[x];
                }
            }
        }
    });
}

pub fn transpose(cpu: &Device) -> Result<Times> {
    let matrix = random(1, LEN, fastrand::Rng::f32);
    let buffer = cpu.upload(&matrix)?;
    let mut found = cpu.zeroed(LEN)?;
    let mut expected = vec![0.0; LEN];
    let threads = [SIDE, SIDE / transpose::PER_THREAD];
    let times = time(
        || {
            let call = transpose::transpose(SIDE, SIDE, &buffer, &mut found);
            cpu.launch(threads, call)
        },
        || transpose_in_tiles(&matrix, &mut expected),
    )?;
    ensure_close(found.to_vec()?, expected, 0.0)?;
    Ok(times)
}
