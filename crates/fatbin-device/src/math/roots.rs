//! Roots other than the square root, which is an instruction.

use core::hint::cold_path;

use super::hardware;
use super::real::Real;

#[inline(always)]
pub fn rsqrt<F: Real>(x: F) -> F {
    if F::IS_SINGLE {
        return F::from_single(hardware::rsqrt(x.to_single()));
    }
    if x.is_positive_normal() {
        return x.quick_rsqrt();
    }
    cold_path();
    F::ONE / x.square_root()
}

/// A square root without branches, within 1 ulp. `x` must be finite, and 0 or not near the subnormals.
#[inline(always)]
pub fn quick_sqrt<F: Real>(x: F) -> F {
    let inverse = (x + F::MIN_POSITIVE).quick_rsqrt();
    let root = x * inverse;
    root.fma(-root, x).fma(inverse * F::of(0.5), root)
}

#[inline(always)]
pub fn cbrt<F: Real>(x: F) -> F {
    // A small number is scaled up, so that the remainder in Newton's step does not underflow.
    let is_small = x.abs() < F::power_of_two(-60);
    let size = x.abs() * F::power_of_two(if is_small { 72 } else { 0 });
    let root = if F::IS_SINGLE {
        cbrt_in_range(size)
    } else {
        let twos = size.exponent() / 3;
        cbrt_in_range(size.add_to_exponent(-3 * twos)).add_to_exponent(twos)
    };
    let root = root * F::power_of_two(if is_small { -24 } else { 0 });
    if size.is_positive_normal() {
        root.copysign(x)
    } else {
        x
    }
}

/// `x` must be positive, and well within the range of an `f32`.
#[inline(always)]
fn cbrt_in_range<F: Real>(x: F) -> F {
    let third = F::of(1.0 / 3.0);
    let estimate = hardware::fast_exp2(hardware::fast_log2(x.to_single()) * (1.0 / 3.0));
    let root = F::from_single(estimate);
    let inverse_slope = (root * root).quick_recip() * third;
    let root = (root * root).fma(-root, x).fma(inverse_slope, root);
    if F::IS_SINGLE {
        return root;
    }
    (root * root).fma(-root, x).fma(inverse_slope, root)
}

#[inline(always)]
pub fn hypot<F: Real>(x: F, y: F) -> F {
    let (x, y) = (x.abs(), y.abs());
    // Both are scaled to put the greater near 1, so that no square that matters is out of range.
    let limit = F::MAX_EXPONENT - 1;
    let twos = x.with_top(x.top().max(y.top())).exponent().min(limit);
    let twos = twos.max(-limit);
    let down = F::power_of_two(-twos);
    let (across, up) = (x * down, y * down);
    let length = quick_sqrt(across.fma(across, up * up)) * F::power_of_two(twos);
    // An infinite side decides it, even beside a NaN.
    if x == F::INFINITY || y == F::INFINITY {
        F::INFINITY
    } else {
        length
    }
}
