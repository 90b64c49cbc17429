//! `2^x` without a device's own approximation, and the last step of every other power.

use core::hint::cold_path;

use super::real::{Real, Whole};
use super::tables::EXP2;

#[inline(always)]
pub fn exp2_by_polynomial<F: Real>(x: F) -> F {
    let twos = Whole::nearest(x, F::ONE);
    scale(exp2_near_zero(x - twos.float), twos)
}

#[inline(always)]
pub fn exp2_near_zero<F: Real>(x: F) -> F {
    EXP2.at(x).fma(x, F::ONE)
}

/// `near_one * 2^twos`. Where `twos` alone decides the result, `near_one` may be rubbish.
#[inline(always)]
pub fn scale<F: Real>(near_one: F, twos: Whole<F>) -> F {
    let always_normal = F::from_whole(F::MAX_EXPONENT - 2);
    if twos.float.abs() <= always_normal {
        return near_one.add_to_exponent(twos.integer);
    }
    cold_path();
    if twos.float.abs() <= always_normal + always_normal {
        let half = twos.integer >> 1;
        near_one.add_to_exponent(half) * F::power_of_two(twos.integer - half)
    } else if twos.float < F::ZERO {
        F::ZERO
    } else {
        // This keeps a NaN.
        twos.float + F::INFINITY
    }
}
