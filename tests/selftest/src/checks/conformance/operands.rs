//! The operands of each suite, as bits: all pairs of edge values, and seeded random ones.

use fastrand::Rng;
use selftest::conformance::Operands;

fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

/// Every `a` with every `b`. Of each three, one has `a` again for `c`, so that an exchange succeeds.
fn all_pairs(edges: &[u128]) -> Vec<Operands> {
    let mut random = Rng::with_seed(1);
    let mut operands = Vec::new();
    for &a in edges {
        for &b in edges {
            let other = edges[random.usize(..edges.len())];
            let c = if operands.len() % 3 == 0 { a } else { other };
            operands.push([a, b, c]);
        }
    }
    operands
}

fn only_a(values: impl IntoIterator<Item = u128>) -> Vec<Operands> {
    values.into_iter().map(|a| [a, 0, 0]).collect()
}

/// Of any magnitude and either sign: uniform bits would nearly always be huge.
fn random_integer(random: &mut Rng, width: u32) -> u128 {
    let magnitude = random.u128(..) & mask(random.u32(1..=width));
    let is_negative = random.u8(..4) == 0;
    let value = if is_negative { !magnitude } else { magnitude };
    value & mask(width)
}

fn random_integers(width: u32, count: usize) -> Vec<Operands> {
    let mut random = Rng::with_seed(width.into());
    let operands = |_| [(); 3].map(|()| random_integer(&mut random, width));
    (0..count).map(operands).collect()
}

/// Where a signed or an unsigned integer wraps, and where it carries into its upper half.
fn integer_limits(width: u32) -> Vec<u128> {
    let sign = 1 << (width - 1);
    let half = 1 << (width / 2);
    let all = mask(width);
    vec![0, 1, half - 1, half, sign - 1, sign, sign + 1, all - 1, all]
}

fn integer_edges(width: u32) -> Vec<u128> {
    let all = mask(width);
    let half = 1 << (width / 2);
    let shifts = [width / 2, width - 1, width, width + 1].map(u128::from);
    let mut edges = integer_limits(width);
    edges.extend(shifts);
    edges.extend([2, 3, 7, 10, half + 1, all / 3]);
    edges.extend([all - 2, all - 9, all - half + 1, all - all / 3]);
    edges
}

pub fn integers(width: u32) -> Vec<Operands> {
    let mut operands = all_pairs(&integer_edges(width));
    operands.extend(random_integers(width, 300));

    // Logarithms, roots and counts of bits step at these.
    let powers_of_two = (0..width).map(|bit| 1 << bit);
    let powers_of_ten = (1..).map_while(|exponent| 10_u128.checked_pow(exponent));
    let squares = (1..=width / 2).map(|bits| mask(bits).pow(2));
    for step in powers_of_two.chain(powers_of_ten).chain(squares) {
        if step <= mask(width) {
            operands.extend([[step, 10, 1], [step - 1, 10, 0]]);
        }
    }
    operands
}

pub fn for_atomics(width: u32) -> Vec<Operands> {
    let mut operands = all_pairs(&integer_limits(width));
    operands.extend(random_integers(width, 47));
    operands
}

pub fn of_each_width() -> Vec<Operands> {
    let widths = [8, 16, 32, 64, 128];
    let mut operands = only_a(widths.into_iter().flat_map(integer_edges));
    operands.extend(random_integers(128, 100));
    operands
}

/// Integers of each length that lie at, just below and just above the middle between two floats.
pub fn integers_to_round() -> Vec<Operands> {
    let mut values = Vec::new();
    for digits in [f32::MANTISSA_DIGITS, f64::MANTISSA_DIGITS] {
        for top_bit in digits..128 {
            let top = 1 << top_bit;
            let half_step = 1 << (top_bit - digits);
            let tie_to_below: u128 = top + half_step;
            let tie_to_above = top + 3 * half_step;
            let tie_to_next_power = mask(top_bit + 1) - half_step + 1;
            for value in [
                tie_to_below,
                tie_to_below + 1,
                tie_to_above,
                tie_to_above - 1,
                tie_to_next_power,
            ] {
                values.extend([value, value.wrapping_neg()]);
            }
        }
    }
    let mut operands = only_a(values);
    operands.extend(of_each_width());
    operands
}

/// The layout of a float type.
pub struct Format {
    width: u32,
    fraction_bits: u32,
    /// Rounds to the nearest float of this type.
    bits_of: fn(f64) -> u128,
}

pub const F32: Format = Format {
    width: 32,
    fraction_bits: f32::MANTISSA_DIGITS - 1,
    bits_of: |value| (value as f32).to_bits().into(),
};

pub const F64: Format = Format {
    width: 64,
    fraction_bits: f64::MANTISSA_DIGITS - 1,
    bits_of: |value| value.to_bits().into(),
};

impl Format {
    fn with_both_signs(&self, magnitudes: impl IntoIterator<Item = u128>) -> Vec<u128> {
        let sign = 1 << (self.width - 1);
        magnitudes
            .into_iter()
            .flat_map(|bits| [bits, bits | sign])
            .collect()
    }

    /// Zero, the least subnormal, the least normal, one, the greatest number, infinity, and both kinds of NaN.
    fn limits(&self) -> Vec<u128> {
        let least_normal = 1 << self.fraction_bits;
        let one = (self.bits_of)(1.0);
        let infinity = (self.bits_of)(f64::INFINITY);
        let quiet_nan = infinity + least_normal / 2;
        let signalling_nan = infinity + 1;
        self.with_both_signs([
            0,
            1,
            least_normal,
            one,
            infinity - 1,
            infinity,
            quiet_nan,
            signalling_nan,
        ])
    }

    fn edges(&self) -> Vec<u128> {
        let least_normal = 1 << self.fraction_bits;
        let one = (self.bits_of)(1.0);
        let half_epsilon = 0.5_f64.powi(self.fraction_bits as i32 + 1);
        let ordinary = [half_epsilon, 0.1, 0.5, 2.0, 3.0, 7.0, 1e9].map(self.bits_of);
        let mut edges = self.limits();
        edges.extend(self.with_both_signs([
            3,
            least_normal - 1,
            least_normal + 1,
            one - 1,
            one + 1,
        ]));
        edges.extend(self.with_both_signs(ordinary));
        edges
    }

    /// In turn: any bits, numbers of like size, whose sums round, and numbers around the subnormals.
    fn random(&self, count: usize) -> Vec<Operands> {
        let mut random = Rng::with_seed(self.width.into());
        let sign = 1 << (self.width - 1);
        let mut operand = |index: usize| {
            let bits = random.u128(..) & mask(self.width);
            match index % 3 {
                0 => bits,
                1 => (self.bits_of)((random.f64() - 0.5) * 100.0),
                _ => bits & (sign | mask(self.fraction_bits + 2)),
            }
        };
        (0..count)
            .map(|index| [index; 3].map(&mut operand))
            .collect()
    }

    pub fn for_arithmetic(&self) -> Vec<Operands> {
        let mut operands = all_pairs(&self.edges());
        operands.extend(self.random(570));
        // With these, `a * c + b` is zero unless it is fused.
        let near_one = (self.bits_of)(1.0) + 1;
        let minus_its_square = (self.bits_of)(-1.0) + 2;
        operands.push([near_one, minus_its_square, near_one]);
        operands
    }

    pub fn for_atomics(&self) -> Vec<Operands> {
        let mut operands = all_pairs(&self.limits());
        operands.extend(self.random(128));
        operands
    }

    pub fn for_casts(&self) -> Vec<Operands> {
        let mut random = Rng::with_seed(2);
        let mut magnitudes = Vec::new();
        // Each integer type saturates at one of these powers, or just short of it.
        for exponent in -1..=128 {
            let power = 2_f64.powi(exponent);
            let bits = (self.bits_of)(power);
            magnitudes.extend([bits - 1, bits, bits + 1]);
            magnitudes.push((self.bits_of)(power * (1.0 + random.f64())));
        }
        // An `f64` in the middle between two `f32`s, and its neighbours.
        for below in [0, 1, 0x7f_ffff, 0x3f80_0000, 0x3f80_0001, 0x7f7f_ffff] {
            let value = f64::from(f32::from_bits(below));
            let step = f64::from(f32::from_bits(below | 1) - f32::from_bits(below & !1));
            let tie = value + step / 2.0;
            magnitudes.extend([tie.next_down(), tie, tie.next_up()].map(self.bits_of));
        }
        let mut operands = only_a(self.with_both_signs(magnitudes));
        operands.extend(only_a(self.edges()));
        operands.extend(self.random(150));
        operands
    }
}
