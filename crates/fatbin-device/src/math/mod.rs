//! Maths on `f32` and `f64`. Methods such as `x.sin()` need `std`, which a GPU lacks.
//!
//! ```
//! use fatbin_device::math;
//!
//! assert_eq!(math::sqrt(math::fma(3.0_f32, 3.0, 16.0)), 5.0);
//! assert_eq!(math::log10(1000.0_f64), 3.0);
//! ```
//!
//! The names are those of `std`, except that `mul_add` is [`fma`] and `powf` is [`pow`]. What `core`
//! has, such as `x.abs()` and `x.min(y)`, works in a kernel as it is.
//!
//! Each function states its greatest distance from the true result, in units in the last place (ulp).
//! That holds for both types, on every device and for every argument, subnormal and huge ones too.
//! Zeros, infinities and NaN are treated as in `std`. A function that is not exact may differ
//! between devices, within its error. [`fast`] gives up accuracy for speed.
//!
//! On a GPU no function needs stack memory, and none on `f32` does any `f64` arithmetic.

/// Marks each of a list of one-line functions. All is inlined, since on the CPU only a kernel's own
/// code is compiled for the newer instructions.
macro_rules! inlined {
    ($(fn $name:ident $(<$life:lifetime>)? ($($parameter:tt)*) -> $result:ty $body:block)*) => {
        $(#[inline(always)] fn $name $(<$life>)? ($($parameter)*) -> $result $body)*
    };
}

mod angle;
mod erf;
mod exp;
pub mod fast;
mod hardware;
mod hyperbolic;
mod instructions;
mod inverse_trig;
mod log;
mod pow;
mod powers_of_two;
mod real;
mod roots;
mod rounding;
mod tables;
mod trig;

pub use crate::entry::unfused;
use instructions::Instructions;

/// `f32` or `f64`.
pub trait Float: sealed::Sealed {}

impl Float for f32 {}
impl Float for f64 {}

mod sealed {
    /// Leads to `Real` without being one. As a supertrait, that would put its many names in the way
    /// of the user's own traits.
    pub trait Sealed: Copy {
        type AsReal: super::real::Real;

        fn into_real(self) -> Self::AsReal;
        fn from_real(real: Self::AsReal) -> Self;
    }

    impl<F: super::real::Real> Sealed for F {
        type AsReal = F;

        inlined! {
            fn into_real(self) -> F { self }
            fn from_real(real: F) -> F { real }
        }
    }
}

/// The algorithms count on each rounding, so a kernel that fuses must leave them alone.
macro_rules! functions {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident),+) = $algorithm:path;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<F: Float>($($argument: F),+) -> F {
            F::from_real(unfused(#[inline(always)] || $algorithm($($argument.into_real()),+)))
        }
    )*};
}

functions! {
    /// `x * y + z`, rounded once.
    fn fma(x, y, z) = Instructions::fma;
    /// The greatest whole number that is not above `x`.
    fn floor(x) = Instructions::whole_below;
    /// The least whole number that is not below `x`.
    fn ceil(x) = Instructions::whole_above;
    /// The whole number nearest to `x`. A half is rounded away from 0.
    fn round(x) = rounding::round;
    /// The whole number nearest to `x`. A half is rounded to the even one.
    fn round_ties_even(x) = Instructions::nearest_whole;
    /// `x` without its fraction.
    fn trunc(x) = Instructions::whole_part;
    /// `x - trunc(x)`.
    fn fract(x) = rounding::fract;
    /// The whole `n` for which `x = n * y + rem_euclid(x, y)`, with the same result as `std`.
    fn div_euclid(x, y) = rounding::div_euclid;
    /// The least remainder of `x / y` that is not negative, with the same result as `std`.
    fn rem_euclid(x, y) = rounding::rem_euclid;

    /// The square root of `x`, correctly rounded.
    fn sqrt(x) = Instructions::square_root;
    /// `1 / sqrt(x)`, within 2 ulp.
    fn rsqrt(x) = roots::rsqrt;
    /// The cube root of `x`, within 1 ulp.
    fn cbrt(x) = roots::cbrt;
    /// `sqrt(x * x + y * y)` without overflow on the way, within 2 ulp.
    fn hypot(x, y) = roots::hypot;

    /// e to the power of `x`, within 1 ulp.
    fn exp(x) = exp::exp;
    /// 2 to the power of `x`, within 2.5 ulp.
    fn exp2(x) = exp::exp2;
    /// `exp(x) - 1`, within 2.5 ulp even near 0.
    fn exp_m1(x) = exp::exp_m1;
    /// `x` to the power of `y`, within 1 ulp.
    fn pow(x, y) = pow::pow;

    /// The natural logarithm of `x`, within 1 ulp.
    fn ln(x) = log::ln;
    /// `ln(1 + x)`, within 2 ulp even near 0.
    fn ln_1p(x) = log::ln_1p;
    /// The logarithm of `x` to base 2, within 2 ulp.
    fn log2(x) = log::log2;
    /// The logarithm of `x` to base 10, within 2 ulp.
    fn log10(x) = log::log10;
    /// The logarithm of `x` to `base`, within 4 ulp.
    fn log(x, base) = log::log;

    /// The sine of `x` radians, within 1 ulp.
    fn sin(x) = trig::sin;
    /// The cosine of `x` radians, within 1 ulp.
    fn cos(x) = trig::cos;
    /// The tangent of `x` radians, within 4 ulp.
    fn tan(x) = trig::tan;
    /// The angle from -pi/2 to pi/2 whose sine is `x`, within 3 ulp.
    fn asin(x) = inverse_trig::asin;
    /// The angle from 0 to pi whose cosine is `x`, within 2 ulp.
    fn acos(x) = inverse_trig::acos;
    /// The angle from -pi/2 to pi/2 whose tangent is `x`, within 2 ulp.
    fn atan(x) = inverse_trig::atan;
    /// The angle from -pi to pi of the point (`x`, `y`), within 3 ulp.
    fn atan2(y, x) = inverse_trig::atan2;

    /// The hyperbolic sine of `x`, within 4 ulp.
    fn sinh(x) = hyperbolic::sinh;
    /// The hyperbolic cosine of `x`, within 4 ulp.
    fn cosh(x) = hyperbolic::cosh;
    /// The hyperbolic tangent of `x`, within 3 ulp.
    fn tanh(x) = hyperbolic::tanh;
    /// The inverse of [`sinh`], within 3 ulp.
    fn asinh(x) = hyperbolic::asinh;
    /// The inverse of [`cosh`] that is not negative, within 3 ulp.
    fn acosh(x) = hyperbolic::acosh;
    /// The inverse of [`tanh`], within 4 ulp.
    fn atanh(x) = hyperbolic::atanh;

    /// The error function, within 2 ulp.
    fn erf(x) = erf::erf;
}

/// `(sin(x), cos(x))`, in less time than the two take.
#[inline(always)]
pub fn sin_cos<F: Float>(x: F) -> (F, F) {
    let (sin, cos) = unfused(
        #[inline(always)]
        || trig::sin_cos(x.into_real()),
    );
    (F::from_real(sin), F::from_real(cos))
}

/// `x` to the power of `n`, within `|n|` ulp if `x` to the power of `|n|` is a normal number.
///
/// It is much quicker than [`pow`] for a small `n`.
#[inline(always)]
pub fn powi<F: Float>(x: F, n: i32) -> F {
    F::from_real(pow::powi(x.into_real(), n))
}
