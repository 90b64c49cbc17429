//! Whole parts and remainders, with the same results as `std`.

use core::hint::cold_path;

use super::real::Real;

#[inline(always)]
pub fn round<F: Real>(x: F) -> F {
    // With a whole half, the number just below a half would be rounded up to 1.
    let almost_half = F::with_bits(F::of(0.5).bits() - 1);
    (x + almost_half.copysign(x)).whole_part()
}

#[inline(always)]
pub fn fract<F: Real>(x: F) -> F {
    x - x.whole_part()
}

#[inline(always)]
pub fn div_euclid<F: Real>(x: F, y: F) -> F {
    let quotient = (x / y).whole_part();
    if remainder(x, y) < F::ZERO {
        quotient - F::ONE.copysign(y)
    } else {
        quotient
    }
}

#[inline(always)]
pub fn rem_euclid<F: Real>(x: F, y: F) -> F {
    let remainder = remainder(x, y);
    if remainder < F::ZERO {
        remainder + y.abs()
    } else {
        remainder
    }
}

/// `x % y`, with no loop unless the quotient is huge.
#[inline(always)]
fn remainder<F: Real>(x: F, y: F) -> F {
    let divisor = y.abs();
    let quotient = (x / y).whole_part().abs();
    if quotient < F::power_of_two(F::FRACTION_BITS) && divisor < F::INFINITY {
        // Rounding may have made the quotient one too great. Either way this is exact.
        let rest = quotient.fma(-divisor, x.abs());
        let rest = if rest < F::ZERO { rest + divisor } else { rest };
        return rest.copysign(x);
    }
    cold_path();
    x % y
}
