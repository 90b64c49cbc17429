//! Each vendor's `primitives/maths.rs` in `fatbin-codegen` defines the approximations.

use core::intrinsics;

use super::Instructions;

unsafe extern "C" {
    #[link_name = "fatbin_fast_rsqrt"]
    safe fn fast_rsqrt(x: f32) -> f32;

    #[link_name = "fatbin_fast_recip"]
    safe fn fast_recip(x: f32) -> f32;

    /// Right to 20 bits or more.
    #[link_name = "fatbin_estimate_recip"]
    safe fn estimate_recip(x: f64) -> f64;

    /// Right to 20 bits or more.
    #[link_name = "fatbin_estimate_rsqrt"]
    safe fn estimate_rsqrt(x: f64) -> f64;
}

impl Instructions for f32 {
    inlined! {
        fn fma(self, factor: Self, addend: Self) -> Self { intrinsics::fmaf32(self, factor, addend) }
        fn square_root(self) -> Self { intrinsics::sqrtf32(self) }
        fn whole_below(self) -> Self { intrinsics::floorf32(self) }
        fn whole_above(self) -> Self { intrinsics::ceilf32(self) }
        fn whole_part(self) -> Self { intrinsics::truncf32(self) }
        fn nearest_whole(self) -> Self { intrinsics::round_ties_even_f32(self) }
        fn quick_recip(self) -> Self { fast_recip(self) }
        fn quick_rsqrt(self) -> Self { fast_rsqrt(self) }
    }
}

impl Instructions for f64 {
    inlined! {
        fn fma(self, factor: Self, addend: Self) -> Self { intrinsics::fmaf64(self, factor, addend) }
        fn square_root(self) -> Self { intrinsics::sqrtf64(self) }
        fn whole_below(self) -> Self { intrinsics::floorf64(self) }
        fn whole_above(self) -> Self { intrinsics::ceilf64(self) }
        fn whole_part(self) -> Self { intrinsics::truncf64(self) }
        fn nearest_whole(self) -> Self { intrinsics::round_ties_even_f64(self) }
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
