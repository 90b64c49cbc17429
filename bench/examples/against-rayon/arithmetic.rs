//! The kernels that mostly compute.

use std::array::from_fn;
use std::f32::consts::FRAC_1_SQRT_2;

use anyhow::Result;
use fatbin::Device;
use fatbin_bench::suite::black_scholes::{self, Contract, Prices};
use fatbin_bench::suite::n_body::{self, Body};
use fatbin_bench::suite::sgemm::{self, Four};
use fatbin_device::Aligned;
use rayon::prelude::*;

use crate::contest::{Times, ensure_close, random, time};

fn price(rate: f32, contract: &Contract) -> Prices {
    let normal_below = |x: f32| 0.5 + 0.5 * libm::erff(x * FRAC_1_SQRT_2);
    let spread = contract.volatility * contract.years.sqrt();
    let drift = (rate + 0.5 * contract.volatility * contract.volatility) * contract.years;
    let d1 = ((contract.spot / contract.strike).ln() + drift) / spread;
    let discounted_strike = contract.strike * (-rate * contract.years).exp();
    let call = contract.spot * normal_below(d1) - discounted_strike * normal_below(d1 - spread);
    let put = call - contract.spot + discounted_strike;
    Prices { call, put }
}

pub fn black_scholes(cpu: &Device) -> Result<Times> {
    const LEN: usize = 1 << 17;
    const RATE: f32 = 0.02;

    let contracts = random(1, LEN, |random| Contract {
        spot: 5.0 + 25.0 * random.f32(),
        strike: 5.0 + 25.0 * random.f32(),
        years: 0.25 + 5.0 * random.f32(),
        volatility: 0.1 + 0.4 * random.f32(),
    });
    let buffer = cpu.upload(&contracts)?;
    let mut found = cpu.zeroed(LEN)?;
    let mut expected = found.to_vec()?;
    let times = time(
        || cpu.launch(LEN, black_scholes::black_scholes(RATE, &buffer, &mut found)),
        || {
            let pairs = (&mut expected, &contracts).into_par_iter();
            pairs.for_each(|(prices, contract)| *prices = price(RATE, contract));
        },
    )?;
    let numbers = |all: Vec<Prices>| all.into_iter().flat_map(|one| [one.call, one.put]);
    ensure_close(numbers(found.to_vec()?), numbers(expected), 1e-5)?;
    Ok(times)
}

const SIDE: usize = 512;

/// Keeps a tile of the product in registers.
fn multiply(left: &[f32], right: &[f32], product: &mut [f32]) {
    const ROWS: usize = 4;
    const COLUMNS: usize = 8;

    let lefts = left.par_chunks(ROWS * SIDE);
    let bands = lefts.zip(product.par_chunks_mut(ROWS * SIDE));
    bands.for_each(|(left, product)| {
        let left: [&[f32]; ROWS] = from_fn(|row| &left[row * SIDE..][..SIDE]);
        for first in (0..SIDE).step_by(COLUMNS) {
            let mut sums = [[0.0; COLUMNS]; ROWS];
            for (inner, right) in (0..SIDE).zip(right.chunks_exact(SIDE)) {
                let right = &right[first..][..COLUMNS];
                for (sums, left) in sums.iter_mut().zip(left) {
                    *sums = from_fn(|column| sums[column] + left[inner] * right[column]);
                }
            }
            for (row, sums) in product.chunks_exact_mut(SIDE).zip(sums) {
                row[first..][..COLUMNS].copy_from_slice(&sums);
            }
        }
    });
}

pub fn sgemm(cpu: &Device) -> Result<Times> {
    let upload = |matrix: &[f32]| {
        let fours: Vec<Four> = matrix.as_chunks().0.iter().copied().map(Aligned).collect();
        cpu.upload(&fours)
    };
    let [left, right] = [1, 2].map(|seed| random(seed, SIDE * SIDE, fastrand::Rng::f32));
    let left_buffer = upload(&left)?;
    let right_buffer = upload(&right)?;
    let mut found = cpu.zeroed(SIDE * SIDE / 4)?;
    let mut expected = vec![0.0; SIDE * SIDE];
    let times = time(
        || {
            let call = sgemm::sgemm(
                SIDE,
                SIDE,
                &left_buffer,
                &right_buffer,
                (&mut found, SIDE / 4),
            );
            cpu.launch([SIDE / sgemm::PER_THREAD; 2], call)
        },
        || multiply(&left, &right, &mut expected),
    )?;
    let found = found.to_vec()?.into_iter().flat_map(|four| four.0);
    ensure_close(found, expected, 1e-5)?;
    Ok(times)
}

fn acceleration_of(body: &Body, bodies: &[Body]) -> [f32; 3] {
    let mut acceleration = [0.0; 3];
    for other in bodies {
        let [dx, dy, dz] = from_fn(|axis| other.position[axis] - body.position[axis]);
        let nearness = 1.0 / (n_body::SOFTENING + dx * dx + dy * dy + dz * dz).sqrt();
        let pull = other.mass * nearness * nearness * nearness;
        acceleration[0] += pull * dx;
        acceleration[1] += pull * dy;
        acceleration[2] += pull * dz;
    }
    acceleration
}

pub fn n_body(cpu: &Device) -> Result<Times> {
    const LEN: usize = 2048;

    let bodies = random(1, LEN, |random| Body {
        position: from_fn(|_| random.f32()),
        mass: random.f32(),
    });
    let buffer = cpu.upload(&bodies)?;
    let mut found = cpu.zeroed(LEN)?;
    let mut expected = vec![[0.0; 3]; LEN];
    let times = time(
        || cpu.launch(LEN, n_body::n_body(&buffer, &mut found)),
        || {
            let pairs = (&mut expected, &bodies).into_par_iter();
            pairs.for_each(|(result, body)| *result = acceleration_of(body, &bodies));
        },
    )?;
    ensure_close(found.to_vec()?.concat(), expected.concat(), 1e-4)?;
    Ok(times)
}
