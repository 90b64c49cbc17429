//! Two 16-bit floats in one register.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::HalfFloat;
use crate::Plain;
use crate::layout::Layout;
use crate::math;

/// Two [`f16`](struct@crate::f16) or two [`bf16`](crate::bf16), which a GPU works on at once: CUDA's
/// `__half2` and `__nv_bfloat162`. It needs the feature `half`.
///
/// In memory it is `[H; 2]`, aligned to 4 bytes. Every result is rounded once, to the nearest, and has
/// the same bits on all devices unless it is a NaN.
///
/// ```
/// use fatbin_device::{Pair, f16};
///
/// let values = Pair::<f16>::from_f32([1.5, -2.0]);
/// let three = Pair::splat(f16::from_f32(3.0));
/// assert_eq!(values.mul_add(three, values).to_f32(), [6.0, -8.0]);
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Pair<H> {
    bits: u32,
    format: PhantomData<H>,
}

// SAFETY: it is a `u32`, and any bits are two floats.
unsafe impl<H: HalfFloat> Plain for Pair<H> {
    const __LAYOUT: Layout = Layout::of::<Self>("Pair").with_field::<H>("", 0);
}

impl<H: HalfFloat> Pair<H> {
    /// The pair of these two numbers.
    #[inline(always)]
    pub fn new([low, high]: [H; 2]) -> Self {
        Self::from_bits(u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16)
    }

    /// The pair that has `value` twice.
    #[inline(always)]
    pub fn splat(value: H) -> Self {
        Self::new([value, value])
    }

    /// The pair that is nearest to these two numbers.
    #[inline(always)]
    pub fn from_f32([low, high]: [f32; 2]) -> Self {
        Self::from_bits(H::round_pair(low, high))
    }

    /// The pair with these bits. The first number is in the low half.
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Self {
        let format = PhantomData;
        Self { bits, format }
    }

    /// Its bits. The first number is in the low half.
    #[inline(always)]
    pub const fn to_bits(self) -> u32 {
        self.bits
    }

    /// The two numbers.
    #[inline(always)]
    pub fn to_array(self) -> [H; 2] {
        [self.bits as u16, (self.bits >> 16) as u16].map(H::from_bits)
    }

    /// The two numbers, exactly.
    #[inline(always)]
    pub fn to_f32(self) -> [f32; 2] {
        [
            H::bits_to_f32(self.bits as u16),
            H::bits_to_f32((self.bits >> 16) as u16),
        ]
    }

    /// `self * factor + addend`, rounded once.
    ///
    /// It is one instruction for `f16` from `sm_53` on and on AMD, and for `bf16` from `sm_80` and
    /// `gfx1250` on. Elsewhere, sums in `f32` are much quicker.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        if let Some(bits) = H::multiply_add(self.bits, factor.bits, addend.bits) {
            return Self::from_bits(bits);
        }
        let (left, right, addend) = (self.to_f32(), factor.to_f32(), addend.to_f32());
        let low = mul_add_to_odd(left[0], right[0], addend[0]);
        let high = mul_add_to_odd(left[1], right[1], addend[1]);
        Self::from_f32([low, high])
    }
}

/// `left * right + addend` of 16-bit floats, with its last bit set if it is not exact. So it lies
/// halfway between two of them only if the true result does, and can be rounded again.
#[inline(always)]
fn mul_add_to_odd(left: f32, right: f32, addend: f32) -> f32 {
    let sum = math::fma(left, right, addend);
    // Knuth's two-sum. The product is exact unless it leaves the range of `f32`. If it overflows, the
    // error is a NaN; if it underflows, it is too small to bring the sum to a halfway point.
    let product = left * right;
    let addend_in_sum = sum - product;
    let error = (product - (sum - addend_in_sum)) + (addend - addend_in_sum);
    let bits = sum.to_bits();
    if error.abs() > 0.0 && sum != 0.0 {
        let was_rounded_away_from_zero = (error < 0.0) != (sum < 0.0);
        let towards_zero = bits - u32::from(was_rounded_away_from_zero);
        f32::from_bits(towards_zero | 1)
    } else {
        sum
    }
}

macro_rules! operator {
    ($trait:ident::$method:ident, $assign_trait:ident::$assign:ident, $primitive:ident) => {
        impl<H: HalfFloat> $trait for Pair<H> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_bits(H::$primitive(self.bits, other.bits))
            }
        }

        impl<H: HalfFloat> $assign_trait for Pair<H> {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = $trait::$method(*self, other);
            }
        }
    };
}

operator!(Add::add, AddAssign::add_assign, add);
operator!(Sub::sub, SubAssign::sub_assign, subtract);
operator!(Mul::mul, MulAssign::mul_assign, multiply);

impl<H: HalfFloat> Neg for Pair<H> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_bits(self.bits ^ 0x8000_8000)
    }
}

impl<H: HalfFloat> PartialEq for Pair<H> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl<H: HalfFloat> fmt::Debug for Pair<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pair").field(&self.to_array()).finish()
    }
}
