//! Each vendor's `primitives/maths.rs` in `fatbin-codegen` defines these.

use crate::math::instructions::Instructions;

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

    /// It needs PTX 7.0, which is certain only from `sm_80` on.
    #[cfg(target_arch = "nvptx64")]
    #[link_name = "fatbin_tanh_instruction"]
    safe fn tanh_instruction(x: f32) -> f32;
}

#[inline(always)]
pub fn fast_tanh(x: f32) -> f32 {
    #[cfg(target_arch = "nvptx64")]
    if crate::arch::sm() >= Some(80) {
        return tanh_instruction(x);
    }
    let power = fast_exp2(x * (2.0 * core::f32::consts::LOG2_E));
    (power + 1.0).quick_recip().fma(-2.0, 1.0)
}
