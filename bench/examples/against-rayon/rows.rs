//! The steps of a language model. Both sides convert an `f16` with its own methods.

use std::array::from_fn;

use anyhow::Result;
use fatbin::{Buffer, Device};
use fatbin_bench::suite::matvec::{self, Activations, GROUPS, Weights};
use fatbin_bench::suite::rows::{self, COLUMNS, EPSILON, Halves};
use fatbin_device::{Aligned, f16};
use rayon::prelude::*;

use crate::contest::{Times, ensure_close, random, time};

const LEN: usize = 256 * COLUMNS;

fn random_halves(seed: u64, len: usize) -> Vec<f16> {
    random(seed, len, |random| f16::from_f32(4.0 * random.f32() - 2.0))
}

fn upload(cpu: &Device, values: &[f16]) -> fatbin::Result<Buffer<Halves>> {
    let eights: Vec<_> = values.as_chunks().0.iter().copied().map(Aligned).collect();
    cpu.upload(&eights)
}

fn ensure_close_halves(found: Buffer<Halves>, expected: Vec<f16>) -> Result<()> {
    let found = found.to_vec()?.into_iter().flat_map(|eight| eight.0);
    ensure_close(found, expected, 2e-3)
}

/// Lets `change` work on each row as `f32`.
fn map_rows(from: &[f16], to: &mut [f16], change: impl Fn(&mut [f32; COLUMNS]) + Sync) {
    let rows = from.par_chunks(COLUMNS).zip(to.par_chunks_mut(COLUMNS));
    rows.for_each(|(from, to)| {
        let mut row = from_fn(|column| from[column].to_f32());
        change(&mut row);
        for (half, value) in to.iter_mut().zip(row) {
            *half = f16::from_f32(value);
        }
    });
}

/// In eight running sums, which the compiler can vectorise.
fn sum_of(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let mut sums = [0.0; 8];
    for eight in row.as_chunks::<8>().0 {
        sums = from_fn(|index| sums[index] + term(eight[index]));
    }
    sums.iter().sum()
}

pub fn softmax(cpu: &Device) -> Result<Times> {
    let to_shares = |row: &mut [f32; COLUMNS]| {
        let greatest = row.iter().copied().fold(f32::MIN, f32::max);
        for value in row.iter_mut() {
            *value = (*value - greatest).exp();
        }
        let scale = 1.0 / sum_of(row, |value| value);
        row.iter_mut().for_each(|value| *value *= scale);
    };
    let scores = random_halves(1, LEN);
    let buffer = upload(cpu, &scores)?;
    let mut found = cpu.zeroed(LEN / 8)?;
    let mut expected = vec![f16::ZERO; LEN];
    let times = time(
        || cpu.launch(LEN / 8, rows::softmax(&buffer, &mut found)),
        || map_rows(&scores, &mut expected, to_shares),
    )?;
    ensure_close_halves(found, expected)?;
    Ok(times)
}

pub fn rms_norm(cpu: &Device) -> Result<Times> {
    let values = random_halves(1, LEN);
    let weights = random_halves(2, COLUMNS);
    let wide_weights: Vec<f32> = weights.iter().map(|weight| weight.to_f32()).collect();
    let normalise = |row: &mut [f32; COLUMNS]| {
        let squares = sum_of(row, |value| value * value);
        let scale = 1.0 / (squares / COLUMNS as f32 + EPSILON).sqrt();
        for (value, weight) in row.iter_mut().zip(&wide_weights) {
            *value = *value * scale * weight;
        }
    };
    let buffer = upload(cpu, &values)?;
    let weights = upload(cpu, &weights)?;
    let mut found = cpu.zeroed(LEN / 8)?;
    let mut expected = vec![f16::ZERO; LEN];
    let times = time(
        || cpu.launch(LEN / 8, rows::rms_norm(&buffer, &weights, &mut found)),
        || map_rows(&values, &mut expected, normalise),
    )?;
    ensure_close_halves(found, expected)?;
    Ok(times)
}

/// The sum of the products of a group's 32 pairs.
fn dot(nibbles: &[i8; 16], bytes: &[[i8; 16]; 2]) -> i32 {
    let mut sum = 0;
    for ((&nibbles, &first), &second) in nibbles.iter().zip(&bytes[0]).zip(&bytes[1]) {
        let low = i16::from(nibbles << 4 >> 4) * i16::from(first);
        let high = i16::from(nibbles >> 4) * i16::from(second);
        sum += i32::from(low + high);
    }
    sum
}

fn bytes_of(words: Aligned<[u32; 4]>) -> [i8; 16] {
    from_fn(|index| words[index / 4].to_le_bytes()[index % 4] as i8)
}

/// The scale and the bytes of each group, as code for a CPU would keep them.
type Groups<Scale, Bytes> = Vec<(Scale, Bytes)>;

fn groups_of_matrix(matrix: &[Weights]) -> Groups<f16, [i8; 16]> {
    let groups = |run: &Weights| run.scales.into_iter().zip(run.nibbles.map(bytes_of));
    matrix.iter().flat_map(groups).collect()
}

fn groups_of_vector(vector: &[Activations]) -> Groups<f32, [[i8; 16]; 2]> {
    let groups = |run: &Activations| {
        let bytes = run.bytes.map(|halves| halves.map(bytes_of));
        run.scales.into_iter().zip(bytes)
    };
    vector.iter().flat_map(groups).collect()
}

fn row_times(row: &[(f16, [i8; 16])], vector: &[(f32, [[i8; 16]; 2])]) -> f32 {
    let mut sum = 0.0;
    for ((weight, nibbles), (scale, bytes)) in row.iter().zip(vector) {
        sum += weight.to_f32() * scale * dot(nibbles, bytes) as f32;
    }
    sum
}

pub fn matvec(cpu: &Device) -> Result<Times> {
    const ROWS: usize = 4096;
    const RUNS_IN_ROW: usize = 32;

    let words = |random: &mut fastrand::Rng| Aligned(from_fn(|_| random.u32(..)));
    let matrix = random(1, ROWS * RUNS_IN_ROW, |random| Weights {
        scales: from_fn(|_| f16::from_f32(random.f32())),
        nibbles: from_fn(|_| words(random)),
    });
    let vector = random(2, RUNS_IN_ROW, |random| Activations {
        scales: from_fn(|_| random.f32()),
        bytes: from_fn(|_| from_fn(|_| words(random))),
    });
    let matrix_buffer = cpu.upload(&matrix)?;
    let vector_buffer = cpu.upload(&vector)?;
    let matrix = groups_of_matrix(&matrix);
    let vector = groups_of_vector(&vector);
    let mut found = cpu.zeroed(ROWS)?;
    let mut expected = vec![0.0; ROWS];
    let times = time(
        || {
            let call = matvec::matvec_4_bit(&matrix_buffer, &vector_buffer, &mut found);
            cpu.launch(ROWS * cpu.wave_size(), call)
        },
        || {
            let rows = expected
                .par_iter_mut()
                .zip(matrix.par_chunks(RUNS_IN_ROW * GROUPS));
            rows.for_each(|(result, row)| *result = row_times(row, &vector));
        },
    )?;
    ensure_close(found.to_vec()?, expected, 1e-4)?;
    Ok(times)
}
