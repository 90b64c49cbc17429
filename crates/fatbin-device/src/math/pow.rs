//! Powers of any base.

use core::hint::cold_path;

use super::exp::exp_of_wide;
use super::log::wide_ln;
use super::real::{Real, Wide};

/// `e^(y ln(x))`. The exponential magnifies the product's error, so that is kept in two floats.
#[inline(always)]
pub fn pow<F: Real>(x: F, y: F) -> F {
    let ln = wide_ln(x.abs());
    let mut product = Wide::product(ln.high, y);
    product.low = ln.low.fma(y, product.low);
    let magnitude = exp_of_wide(product);
    if x.is_positive_normal() && y.abs() < F::INFINITY {
        return magnitude;
    }
    cold_path();
    special(x, y, magnitude)
}

/// The cases of IEEE 754. `magnitude` is `|x|^y` if both are finite and `x` is not 0.
#[inline(always)]
fn special<F: Real>(x: F, y: F, magnitude: F) -> F {
    let base = x.abs();
    if y == F::ZERO || x == F::ONE || (base == F::ONE && y.abs() == F::INFINITY) {
        return F::ONE;
    }
    if base.partial_cmp(&y).is_none() {
        return x + y;
    }

    let is_whole = y.whole_part() == y;
    let half = y * F::of(0.5);
    let is_odd = is_whole && half.whole_part() != half;
    let magnitude = if base == F::ZERO || base == F::INFINITY || y.abs() == F::INFINITY {
        let grows = (base > F::ONE) == (y > F::ZERO);
        if grows { F::INFINITY } else { F::ZERO }
    } else if x < F::ZERO && !is_whole {
        F::NAN
    } else {
        magnitude
    };
    if is_odd {
        magnitude.copysign(x)
    } else {
        magnitude
    }
}

/// By repeated squaring, so that a constant `n` leaves only a few multiplications.
#[inline(always)]
pub fn powi<F: Real>(x: F, n: i32) -> F {
    let mut bits = n.unsigned_abs();
    let mut square = x;
    let mut product = if bits & 1 == 1 { x } else { F::ONE };
    while bits > 1 {
        bits >>= 1;
        square = square * square;
        if bits & 1 == 1 {
            product = product * square;
        }
    }
    if n < 0 { F::ONE / product } else { product }
}
