//! BabelStream's five.

use std::hint::black_box;

use anyhow::Result;
use fatbin::{Buffer, Call, Device};
use fatbin_bench::suite::stream as kernels;
use rayon::prelude::*;

use crate::contest::{RUNS, Times, ensure_close, random, time};

const LEN: usize = 1 << 23;
const SCALAR: f64 = 0.4;

fn inputs() -> [Vec<f64>; 2] {
    [1, 2].map(|seed| random(seed, LEN, fastrand::Rng::f64))
}

/// Times a kernel that gives `formula` of each pair of elements.
fn elementwise(
    cpu: &Device,
    kernel: impl for<'a> Fn(&'a Buffer<f64>, &'a Buffer<f64>, &'a mut Buffer<f64>) -> Call<'a>,
    formula: impl Fn(f64, f64) -> f64 + Sync,
) -> Result<Times> {
    let [a, b] = inputs();
    let a_buffer = cpu.upload(&a)?;
    let b_buffer = cpu.upload(&b)?;
    let mut found = cpu.zeroed(LEN)?;
    let mut expected = vec![0.0; LEN];
    let times = time(
        || cpu.launch(LEN, kernel(&a_buffer, &b_buffer, &mut found)),
        || {
            let elements = (&mut expected, &a, &b).into_par_iter();
            elements.for_each(|(result, &a, &b)| *result = formula(a, b));
        },
    )?;
    ensure_close(found.to_vec()?, expected, 0.0)?;
    Ok(times)
}

pub fn copy(cpu: &Device) -> Result<Times> {
    elementwise(cpu, |a, _, c| kernels::stream_copy(a, c), |a, _| a)
}

pub fn mul(cpu: &Device) -> Result<Times> {
    elementwise(
        cpu,
        |a, _, c| kernels::stream_mul(SCALAR, a, c),
        |a, _| SCALAR * a,
    )
}

pub fn add(cpu: &Device) -> Result<Times> {
    elementwise(cpu, |a, b, c| kernels::stream_add(a, b, c), |a, b| a + b)
}

pub fn triad(cpu: &Device) -> Result<Times> {
    elementwise(
        cpu,
        |a, b, c| kernels::stream_triad(SCALAR, a, b, c),
        |a, b| a + SCALAR * b,
    )
}

pub fn dot(cpu: &Device) -> Result<Times> {
    // As many elements for each thread as on a GPU.
    const THREADS: usize = LEN / 128;

    let [a, b] = inputs();
    let a_buffer = cpu.upload(&a)?;
    let b_buffer = cpu.upload(&b)?;
    let mut total = cpu.zeroed(1)?;
    let mut expected = 0.0;
    let times = time(
        || {
            let call = kernels::stream_dot(&a_buffer, &b_buffer, &mut total);
            cpu.launch(THREADS, call)
        },
        || expected = black_box((&a, &b).into_par_iter().map(|(a, b)| a * b).sum()),
    )?;
    ensure_close(total.to_vec()?, [RUNS as f64 * expected], 1e-9)?;
    Ok(times)
}
