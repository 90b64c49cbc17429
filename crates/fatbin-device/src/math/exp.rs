//! Powers of e and of 2. Each takes out a whole power of 2, which leaves a small argument.

use super::hardware;
use super::powers_of_two::{exp2_by_polynomial, exp2_near_zero, scale};
use super::real::{Real, Whole, Wide};
use super::tables::{EXP, EXP_M1, LN_2, LOG2_E};

#[inline(always)]
pub fn exp<F: Real>(x: F) -> F {
    let (twos, rest) = reduce(x);
    scale(exp_near_zero(rest), twos)
}

/// Takes more care over rounding than `exp`, to leave room for an error in `x`.
#[inline(always)]
pub fn exp_of_wide<F: Real>(x: Wide<F>) -> F {
    let twos = Whole::nearest(x.high, LOG2_E.part(0));
    let high = (-twos.float).fma(LN_2.part(0), x.high);
    let low = (-twos.float).fma(LN_2.part(1), x.low);
    let rest = high + low;
    let start = Wide::sum(F::ONE, high);
    let small_terms = (rest * rest).fma(EXP.at(rest), start.low + low);
    scale(start.high + small_terms, twos)
}

/// `e^x / 4`, for `x` from 0 to a little past where `e^x / 2` overflows.
#[inline(always)]
pub fn quarter_of_exp<F: Real>(x: F) -> F {
    let (twos, rest) = reduce(x);
    let power = if F::IS_SINGLE {
        quick_exp2(rest * LOG2_E.part(0))
    } else {
        exp_near_zero(rest)
    };
    power * F::of(0.25).add_to_exponent(twos.integer)
}

#[inline(always)]
pub fn exp_m1<F: Real>(x: F) -> F {
    // Beyond these the result is -1, or overflows.
    let highest = F::of(if F::IS_SINGLE { 88.8 } else { 709.9 });
    let lowest = F::of(-40.0);
    let (twos, rest) = reduce(if x < lowest {
        lowest
    } else {
        x.at_most(highest)
    });
    let near_zero = (rest * rest).fma(EXP_M1.at(rest), rest);
    // Halves, since the whole power of 2 may overflow where the result does not.
    let half_power = F::of(0.5).add_to_exponent(twos.integer);
    let half = near_zero.fma(half_power, half_power - F::of(0.5));
    // Halving would lose a subnormal's last bit, and the sum would lose the sign of a zero.
    let is_tiny = x.abs() < F::power_of_two(-F::FRACTION_BITS - 2);
    if is_tiny { x } else { half + half }
}

#[inline(always)]
pub fn exp2<F: Real>(x: F) -> F {
    if F::IS_SINGLE {
        F::from_single(hardware::exp2(x.to_single()))
    } else {
        exp2_by_polynomial(x)
    }
}

/// `2^x`, where that is a normal number.
#[inline(always)]
pub fn quick_exp2<F: Real>(x: F) -> F {
    if F::IS_SINGLE {
        return F::from_single(hardware::fast_exp2(x.to_single()));
    }
    let twos = Whole::nearest(x, F::ONE);
    exp2_near_zero(x - twos.float).add_to_exponent(twos.integer)
}

/// Gives `twos` and `rest` such that `x = twos * ln(2) + rest`.
#[inline(always)]
fn reduce<F: Real>(x: F) -> (Whole<F>, F) {
    let twos = Whole::nearest(x, LOG2_E.part(0));
    let exact = (-twos.float).fma(LN_2.part(0), x);
    (twos, (-twos.float).fma(LN_2.part(1), exact))
}

#[inline(always)]
fn exp_near_zero<F: Real>(x: F) -> F {
    EXP.at(x).fma(x, F::ONE).fma(x, F::ONE)
}
