//! Compares 16-bit floats with results that are worked out in `f64` and rounded here.

use anyhow::{Result, ensure};
use fastrand::Rng;
use fatbin::Device;
use fatbin_device::{Pair, bf16, f16};
use selftest::numbers as kernels;

const RANDOM_CASES: usize = 2048;

struct Format {
    fraction_bits: i32,
    /// Of the smallest normal number.
    least_exponent: i32,
    largest: f64,
}

impl Format {
    /// The nearest number, or the even one of two. `excess` is what `value` lacks of the true result.
    fn round(&self, value: f64, excess: f64) -> f64 {
        if !value.is_finite() {
            return value;
        }
        let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        let step = 2_f64.powi(exponent.max(self.least_exponent) - self.fraction_bits);
        let mut steps = value / step;
        if steps.fract().abs() == 0.5 && excess != 0.0 {
            steps += 0.25_f64.copysign(excess);
        }
        let rounded = steps.round_ties_even() * step;
        if rounded.abs() > self.largest {
            return f64::INFINITY.copysign(value);
        }
        rounded
    }

    fn sum(&self, left: f64, right: f64) -> f64 {
        let sum = left + right;
        let excess = if left.abs() >= right.abs() {
            right - (sum - left)
        } else {
            left - (sum - right)
        };
        self.round(sum, excess)
    }

    /// Triples of bits: every mix of edges, then random ones.
    fn operands(&self) -> Vec<[u16; 3]> {
        let least_normal = 1_u16 << self.fraction_bits;
        let infinity = 0x8000 - least_normal;
        let one = 0x4000 - least_normal;
        let edges = [
            0,
            0x8000,
            1,
            least_normal,
            one,
            infinity - 1,
            infinity,
            0xffff,
        ];
        let mut triples = Vec::new();
        for x in edges {
            for y in edges {
                triples.extend(edges.map(|z| [x, y, z]));
            }
        }
        let mut random = Rng::with_seed(16);
        for _ in 0..RANDOM_CASES {
            triples.push([(); 3].map(|()| random.u16(..)));
            // Many products with 1.5 lie halfway between two numbers, where a tiny addend decides.
            let tiny = random.u16(..) & 0x8003;
            triples.push([random.u16(..), one + least_normal / 2, tiny]);
        }
        triples
    }

    /// Numbers over the format's whole range. Many lie halfway between two of it, or nearly, and so
    /// do the products of the pairs.
    fn wide_numbers(&self) -> Vec<[f32; 2]> {
        let mut random = Rng::with_seed(32);
        let exponents = self.least_exponent - self.fraction_bits - 2..3 - self.least_exponent;
        let mut pairs = vec![[0.0, -0.0], [f32::NAN, f32::MAX], [f32::NEG_INFINITY, 1.0]];
        for _ in 0..RANDOM_CASES {
            let halves = 2 << self.fraction_bits;
            let fraction = f64::from(random.i32(-2 * halves..2 * halves)) / f64::from(halves);
            let number = (fraction * 2_f64.powi(random.i32(exponents.clone()))) as f32;
            let neighbour = [number.next_down(), number, number.next_up()][random.usize(..3)];
            let factor = 1.0 + random.f32();
            pairs.extend([[number, neighbour], [number / factor, factor]]);
        }
        pairs
    }
}

fn ensure_same<const N: usize>(of: &[f64], found: [f64; N], expected: [f64; N]) -> Result<()> {
    let bits = |number: f64| (!number.is_nan()).then_some(number.to_bits());
    ensure!(
        found.map(bits) == expected.map(bits),
        "{of:?} give {found:?}, not {expected:?}"
    );
    Ok(())
}

macro_rules! check {
    ($check:ident: $half:ty, $arithmetic:ident, $conversions:ident) => {
        pub fn $check(device: &Device, _: &Device) -> Result<()> {
            let format = Format {
                fraction_bits: <$half>::MANTISSA_DIGITS as i32 - 1,
                least_exponent: <$half>::MIN_EXP - 1,
                largest: <$half>::MAX.to_f64(),
            };
            let round = |value| format.round(value, 0.0);

            let triples = format.operands();
            let pairs_of = |[low, high]: &[[u16; 3]; 2]| {
                [0, 1, 2].map(|at| Pair::new([low[at], high[at]].map(<$half>::from_bits)))
            };
            let operands = Vec::from_iter(triples.as_chunks().0.iter().map(pairs_of));
            let len = operands.len();
            let uploaded = device.upload(&operands)?;
            let mut of_pairs = device.zeroed(len)?;
            let mut of_singles = device.zeroed(len)?;
            let call = kernels::$arithmetic(&uploaded, &mut of_pairs, &mut of_singles);
            device.launch(len, call)?;
            let of_pairs = of_pairs.to_vec()?;
            let of_singles = of_singles.to_vec()?;
            for (index, triple) in triples.iter().enumerate() {
                let [x, y, z] = triple.map(|bits| <$half>::from_bits(bits).to_f64());
                let [sum, difference] = [y, -y].map(|y| format.sum(x, y));
                let found = of_pairs[index / 2].map(|pair| pair.to_array()[index % 2].to_f64());
                let expected = [sum, difference, round(x * y), format.sum(x * y, z), -x];
                ensure_same(&[x, y, z], found, expected)?;
                if index % 2 == 0 {
                    let found = of_singles[index / 2].map(<$half>::to_f64);
                    let expected = [sum, difference, round(x * y), round(x / y)];
                    ensure_same(&[x, y], found, expected)?;
                }
            }

            let wide = format.wide_numbers();
            let uploaded = device.upload(&wide)?;
            let mut rounded = device.zeroed(wide.len())?;
            device.launch(wide.len(), kernels::$conversions(&uploaded, &mut rounded))?;
            for ([x, y], found) in wide.into_iter().zip(rounded.to_vec()?) {
                let exact = [x, y, x * y, x + y].map(f64::from);
                ensure_same(&exact, found.map(f64::from), exact.map(round))?;
            }
            Ok(())
        }
    };
}

check!(check_f16: f16, f16_arithmetic, f16_conversions);
check!(check_bf16: bf16, bf16_arithmetic, bf16_conversions);
