//! The instructions behind `math`.
//!
//! OpenCL states no error for its `native_` functions, and `math::fast` does. So these are the ordinary ones, whose
//! errors are in <https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_Env.html#relative-error-as-ulps>.

use crate::primitives::forwarding;

const OF_FLOATS: &[(&str, &str)] = &[
    ("fatbin_exp2", "fatbin_target_opencl_exp2_f32"),
    ("fatbin_rsqrt", "fatbin_target_opencl_rsqrt_f32"),
    ("fatbin_fast_exp2", "fatbin_target_opencl_exp2_f32"),
    ("fatbin_fast_log2", "fatbin_target_opencl_log2_f32"),
    ("fatbin_fast_sin", "fatbin_target_opencl_sin_f32"),
    ("fatbin_fast_cos", "fatbin_target_opencl_cos_f32"),
    ("fatbin_fast_rsqrt", "fatbin_target_opencl_rsqrt_f32"),
    ("fatbin_fast_sqrt", "llvm.sqrt.f32"),
];

const OF_DOUBLES: &[(&str, &str)] = &[("fatbin_estimate_rsqrt", "fatbin_target_opencl_rsqrt_f64")];

pub fn definitions() -> String {
    forwarding("float", OF_FLOATS) + &forwarding("double", OF_DOUBLES) + include_str!("maths.ll")
}
