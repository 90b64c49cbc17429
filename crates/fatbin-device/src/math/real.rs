//! What the algorithms need of a float, so that each is written once for `f32` and `f64`.

use core::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::instructions::Instructions;

/// Bits are handled in 32-bit words, which a GPU's registers are. A float's *top* word has its sign,
/// its exponent and the start of its fraction. For an `f32`, the *bottom* word is the same one.
pub trait Real:
    Instructions
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Neg<Output = Self>
{
    const IS_SINGLE: bool;
    const FRACTION_BITS: i32;
    /// How many of those are in the top word.
    const TOP_FRACTION_BITS: i32;
    /// The greatest exponent, which is also the bias of all.
    const MAX_EXPONENT: i32;
    const ZERO: Self;
    const ONE: Self;
    const MIN_POSITIVE: Self;
    const INFINITY: Self;
    const NAN: Self;

    /// For constants only: `f32` functions must leave no `f64` in the code.
    fn of(constant: f64) -> Self;
    fn pick<'a>(single: &'a [f32], double: &'a [f64]) -> &'a [Self];
    fn from_whole(whole: i32) -> Self;
    fn from_unsigned(whole: u64) -> Self;
    fn from_single(single: f32) -> Self;
    fn to_single(self) -> f32;
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;

    #[inline(always)]
    fn top(self) -> i32 {
        (self.bits() >> (Self::FRACTION_BITS - Self::TOP_FRACTION_BITS)) as i32
    }

    #[inline(always)]
    fn bottom(self) -> i32 {
        self.bits() as i32
    }

    #[inline(always)]
    fn with_top(self, top: i32) -> Self {
        let top = u64::from(top as u32);
        if Self::IS_SINGLE {
            Self::with_bits(top)
        } else {
            Self::with_bits(top << 32 | u64::from(self.bottom() as u32))
        }
    }

    /// Multiplies by `2^exponent`. The result is rubbish unless it and `self` are normal.
    #[inline(always)]
    fn add_to_exponent(self, exponent: i32) -> Self {
        self.with_top(self.top().wrapping_add(exponent << Self::TOP_FRACTION_BITS))
    }

    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        Self::ONE.add_to_exponent(exponent)
    }

    /// Of a positive number. Zero and the subnormals have `-MAX_EXPONENT`.
    #[inline(always)]
    fn exponent(self) -> i32 {
        (self.top() >> Self::TOP_FRACTION_BITS) - Self::MAX_EXPONENT
    }

    #[inline(always)]
    fn is_positive_normal(self) -> bool {
        (Self::MIN_POSITIVE.top()..Self::INFINITY.top()).contains(&self.top())
    }

    /// Changes the sign if the highest bit of `word` is set.
    #[inline(always)]
    fn flip_sign_by(self, word: i32) -> Self {
        self.with_top(self.top() ^ (word & i32::MIN))
    }

    /// Unlike `min`, this keeps a NaN.
    #[inline(always)]
    fn at_most(self, limit: Self) -> Self {
        if self > limit { limit } else { self }
    }
}

macro_rules! real {
    ($float:ident, $bits:ident, $pick:tt) => {
        impl Real for $float {
            const IS_SINGLE: bool = $bits::BITS == 32;
            const FRACTION_BITS: i32 = $float::MANTISSA_DIGITS as i32 - 1;
            const TOP_FRACTION_BITS: i32 = Self::FRACTION_BITS % 32;
            const MAX_EXPONENT: i32 = $float::MAX_EXP - 1;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;

            inlined! {
                fn of(constant: f64) -> Self { constant as Self }
                fn pick<'a>(single: &'a [f32], double: &'a [f64]) -> &'a [Self] {
                    (single, double).$pick
                }
                fn from_whole(whole: i32) -> Self { whole as Self }
                fn from_unsigned(whole: u64) -> Self { whole as Self }
                fn from_single(single: f32) -> Self { single.into() }
                fn to_single(self) -> f32 { self as f32 }
                fn bits(self) -> u64 { self.to_bits().into() }
                fn with_bits(bits: u64) -> Self { Self::from_bits(bits as $bits) }
                fn abs(self) -> Self { self.abs() }
                fn copysign(self, sign: Self) -> Self { self.copysign(sign) }
            }
        }
    };
}

real!(f32, u32, 0);
real!(f64, u64, 1);

/// The exact sum of two floats, of which `low` is much the smaller.
#[derive(Clone, Copy)]
pub struct Wide<F> {
    pub high: F,
    pub low: F,
}

impl<F: Real> Wide<F> {
    /// The exponent of `small` must not be above that of `large`.
    #[inline(always)]
    pub fn sum(large: F, small: F) -> Self {
        let high = large + small;
        let low = (large - high) + small;
        Self { high, low }
    }

    #[inline(always)]
    pub fn product(left: F, right: F) -> Self {
        let high = left * right;
        let low = left.fma(right, -high);
        Self { high, low }
    }

    #[inline(always)]
    pub fn rounded(self) -> F {
        self.high + self.low
    }
}

/// A whole number, in both forms.
#[derive(Clone, Copy)]
pub struct Whole<F> {
    pub float: F,
    /// Rubbish from 2^22 on, except for its lowest bits in an `f64`.
    pub integer: i32,
}

impl<F: Real> Whole<F> {
    /// The nearest to `x * factor`. Adding a number whose last place is 1 does the rounding, and
    /// leaves the integer in the low bits. A GPU's conversions are much slower.
    #[inline(always)]
    pub fn nearest(x: F, factor: F) -> Self {
        let shifter = F::of(1.5).add_to_exponent(F::FRACTION_BITS);
        let sum = x.fma(factor, shifter);
        Self {
            float: sum - shifter,
            integer: sum.bottom().wrapping_sub(shifter.bottom()),
        }
    }
}

/// A constant as a sum, each of whose parts is what rounding left of it.
pub struct Parts<const N: usize> {
    pub single: [f32; N],
    pub double: [f64; N],
}

impl<const N: usize> Parts<N> {
    #[inline(always)]
    pub fn part<F: Real>(&self, index: usize) -> F {
        F::pick(&self.single, &self.double)[index]
    }
}

/// Coefficients, from the constant one up.
#[derive(Clone, Copy)]
pub struct Polynomial {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

impl Polynomial {
    #[inline(always)]
    pub fn at<F: Real>(self, x: F) -> F {
        let mut lower = F::pick(self.single, self.double);
        let mut sum = F::ZERO;
        if let [rest @ .., highest] = lower {
            sum = *highest;
            lower = rest;
        }
        while let [rest @ .., coefficient] = lower {
            sum = sum.fma(x, *coefficient);
            lower = rest;
        }
        sum
    }

    /// `x + x^3 P(x^2)`, the form of most odd functions near 0.
    #[inline(always)]
    pub fn odd_at<F: Real>(self, x: F) -> F {
        let square = x * x;
        (self.at(square) * square).fma(x, x)
    }
}
