//! The CPU has no approximations worth using, so the accurate functions stand in for them.

use crate::math::instructions::Instructions;
pub use crate::math::log::log2 as fast_log2;
pub use crate::math::powers_of_two::{exp2_by_polynomial as exp2, exp2_by_polynomial as fast_exp2};

#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    x.quick_rsqrt()
}
