//! A GPU's own approximations for `f32`: an instruction or two each, like CUDA's `__expf`.
//!
//! Their results differ between devices, within the errors stated. On a GPU, they take a subnormal
//! argument for 0, and give 0 for a subnormal result. On the CPU they are no quicker than the
//! functions of [`math`](super).
//!
//! ```
//! use fatbin_device::math::fast;
//!
//! let sigmoid = fast::recip(1.0 + fast::exp(-2.0));
//! assert!((sigmoid - 0.880797).abs() < 1e-6);
//! ```
//!
//! The errors follow from NVIDIA's [PTX manual] and AMD's [instruction set manuals], whichever
//! allows more. AMD states none for its sine and cosine.
//!
//! [PTX manual]: https://docs.nvidia.com/cuda/parallel-thread-execution/#floating-point-instructions
//! [instruction set manuals]: https://gpuopen.com/amd-gpu-architecture-programming-documentation/

use core::f32::consts::{LN_2, LOG2_E};

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
use super::hardware::{fast_cos, fast_sin, fast_sqrt, fast_tanh};
use super::hardware::{fast_exp2, fast_log2};
use super::instructions::Instructions;
// The CPU has no approximations worth using.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
use super::{cos as fast_cos, sin as fast_sin, sqrt as fast_sqrt, tanh as fast_tanh};

/// 2 to the power of `x`, within 2.5 ulp.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    fast_exp2(x)
}

/// e to the power of `x`, within `3 + 1.2 |x|` ulp.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// The logarithm of `x` to base 2, within 2^-22 from 0.5 to 2, and within 3 ulp elsewhere.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    fast_log2(x)
}

/// The natural logarithm of `x`, within 2^-21 from 0.5 to 2, and within 4 ulp elsewhere.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// A positive `x` to the power of `y`, with a relative error of at most
/// `(1 + |y| + 2 |y log2(x)|) * 2^-22`. A negative `x` gives NaN, and so does 0 to the power of 0.
#[inline(always)]
pub fn pow(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}

/// The sine of `x` radians, within `(4 + |x|) * 2^-22`. That error is not relative: near a zero of
/// the sine no digit may be right.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    fast_sin(x)
}

/// The cosine of `x` radians, with the error of [`sin`].
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    fast_cos(x)
}

/// The hyperbolic tangent of `x`, within 2^-10. That error is not relative.
///
/// It is one instruction in code for `sm_80` and later, and five on other GPUs.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    fast_tanh(x)
}

/// The square root of `x`, within 2 ulp.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    fast_sqrt(x)
}

/// `1 / sqrt(x)`, within 2 ulp.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    x.quick_rsqrt()
}

/// `1 / x`, within 1.5 ulp.
#[inline(always)]
pub fn recip(x: f32) -> f32 {
    x.quick_recip()
}

/// `x / y`, within 2.5 ulp if `|y|` is from 2^-126 to 2^126.
#[inline(always)]
pub fn divide(x: f32, y: f32) -> f32 {
    x * recip(y)
}
