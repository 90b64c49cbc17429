//! Maths on `f32` and `f64`. Methods such as `x.sin()` need `std`, which a GPU lacks.
//!
//! [`sqrt`], [`fma`], [`floor`] and [`ceil`] are exact to IEEE 754. The rest are within 1 ulp: they are
//! the `libm` crate's on every back end, never a GPU's fast approximation.
//!
//! ```
//! use fatbin_device::math;
//!
//! assert_eq!(math::sqrt(math::fma(3.0_f32, 3.0, 16.0)), 5.0);
//! ```

/// `f32` or `f64`.
pub trait Float: sealed::Functions {}

impl Float for f32 {}
impl Float for f64 {}

/// Takes each function's `f32` and `f64` versions. An exact one is an instruction, which LLVM picks.
macro_rules! functions {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident),+) = $single:path, $double:path;)*) => {
        mod sealed {
            pub trait Functions: Copy {
                $(fn $name($($argument: Self),+) -> Self;)*
            }
        }

        impl sealed::Functions for f32 {
            $(#[inline(always)] fn $name($($argument: Self),+) -> Self { $single($($argument),+) })*
        }

        impl sealed::Functions for f64 {
            $(#[inline(always)] fn $name($($argument: Self),+) -> Self { $double($($argument),+) })*
        }

        $(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name<F: Float>($($argument: F),+) -> F {
                <F as sealed::Functions>::$name($($argument),+)
            }
        )*
    };
}

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
use core::intrinsics::{ceilf32, ceilf64, floorf32, floorf64, fmaf32, fmaf64, sqrtf32, sqrtf64};
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
use libm::{
    ceil as ceilf64, ceilf as ceilf32, floor as floorf64, floorf as floorf32, fma as fmaf64,
    fmaf as fmaf32, sqrt as sqrtf64, sqrtf as sqrtf32,
};

functions! {
    /// The square root of `x`.
    fn sqrt(x) = sqrtf32, sqrtf64;
    /// `x * y + z`, rounded once.
    fn fma(x, y, z) = fmaf32, fmaf64;
    /// The greatest whole number that is not above `x`.
    fn floor(x) = floorf32, floorf64;
    /// The least whole number that is not below `x`.
    fn ceil(x) = ceilf32, ceilf64;
    /// The sine of `x` radians.
    fn sin(x) = libm::sinf, libm::sin;
    /// The cosine of `x` radians.
    fn cos(x) = libm::cosf, libm::cos;
    /// e to the power of `x`.
    fn exp(x) = libm::expf, libm::exp;
    /// The natural logarithm of `x`.
    fn ln(x) = libm::logf, libm::log;
    /// `x` to the power of `y`.
    fn pow(x, y) = libm::powf, libm::pow;
}
