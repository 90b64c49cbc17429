//! A GPU's instructions. Each vendor's `primitives/maths.rs` in `fatbin-codegen` defines the approximations.

use core::intrinsics;

use super::Instructions;

unsafe extern "C" {
    /// Within 2 ulp, subnormal results included.
    #[link_name = "fatbin_exp2"]
    pub safe fn exp2(x: f32) -> f32;

    /// Within 2 ulp, subnormal arguments included.
    #[link_name = "fatbin_rsqrt"]
    pub safe fn rsqrt(x: f32) -> f32;

    #[link_name = "fatbin_fast_exp2"]
    pub safe fn fast_exp2(x: f32) -> f32;

    #[link_name = "fatbin_fast_log2"]
    pub safe fn fast_log2(x: f32) -> f32;

    #[link_name = "fatbin_fast_sin"]
    pub safe fn fast_sin(x: f32) -> f32;

    #[link_name = "fatbin_fast_cos"]
    pub safe fn fast_cos(x: f32) -> f32;

    #[link_name = "fatbin_fast_sqrt"]
    pub safe fn fast_sqrt(x: f32) -> f32;

    #[link_name = "fatbin_fast_rsqrt"]
    safe fn fast_rsqrt(x: f32) -> f32;

    #[link_name = "fatbin_fast_recip"]
    safe fn fast_recip(x: f32) -> f32;

    /// It needs PTX 7.0, which is certain only from `sm_80` on.
    #[cfg(target_arch = "nvptx64")]
    #[link_name = "fatbin_tanh_instruction"]
    safe fn tanh_instruction(x: f32) -> f32;

    /// Right to 20 bits or more.
    #[link_name = "fatbin_estimate_recip"]
    safe fn estimate_recip(x: f64) -> f64;

    /// Right to 20 bits or more.
    #[link_name = "fatbin_estimate_rsqrt"]
    safe fn estimate_rsqrt(x: f64) -> f64;
}

#[inline(always)]
pub fn fast_tanh(x: f32) -> f32 {
    #[cfg(target_arch = "nvptx64")]
    if crate::arch::sm() >= Some(80) {
        return tanh_instruction(x);
    }
    let power = fast_exp2(x * (2.0 * core::f32::consts::LOG2_E));
    fast_recip(power + 1.0).fma(-2.0, 1.0)
}

impl Instructions for f32 {
    inlined! {
        fn fma(self, factor: Self, addend: Self) -> Self { intrinsics::fmaf32(self, factor, addend) }
        fn sqrt(self) -> Self { intrinsics::sqrtf32(self) }
        fn floor(self) -> Self { intrinsics::floorf32(self) }
        fn ceil(self) -> Self { intrinsics::ceilf32(self) }
        fn trunc(self) -> Self { intrinsics::truncf32(self) }
        fn round_ties_even(self) -> Self { intrinsics::round_ties_even_f32(self) }
        fn quick_recip(self) -> Self { fast_recip(self) }
        fn quick_rsqrt(self) -> Self { fast_rsqrt(self) }
    }
}

impl Instructions for f64 {
    inlined! {
        fn fma(self, factor: Self, addend: Self) -> Self { intrinsics::fmaf64(self, factor, addend) }
        fn sqrt(self) -> Self { intrinsics::sqrtf64(self) }
        fn floor(self) -> Self { intrinsics::floorf64(self) }
        fn ceil(self) -> Self { intrinsics::ceilf64(self) }
        fn trunc(self) -> Self { intrinsics::truncf64(self) }
        fn round_ties_even(self) -> Self { intrinsics::round_ties_even_f64(self) }
    }

    /// Three terms of the series for `1 / (1 - error)` triple the bits that are right.
    #[inline(always)]
    fn quick_recip(self) -> Self {
        let estimate = estimate_recip(self);
        let error = estimate.fma(-self, 1.0);
        estimate.fma(error.fma(error, error), estimate)
    }

    /// The same, with the series for `1 / sqrt(1 - error)`.
    #[inline(always)]
    fn quick_rsqrt(self) -> Self {
        let estimate = estimate_rsqrt(self);
        let error = estimate.fma(-self * estimate, 1.0);
        (estimate * error).fma(error.fma(0.375, 0.5), estimate)
    }
}
