//! The instructions behind `math`. The intrinsics are those of <https://llvm.org/docs/AMDGPUUsage.html>.

use crate::primitives::forwarding;

const OF_FLOATS: &[(&str, &str)] = &[
    ("fatbin_exp2", "llvm.exp2.f32"),
    ("fatbin_fast_exp2", "llvm.amdgcn.exp2.f32"),
    ("fatbin_fast_log2", "llvm.amdgcn.log.f32"),
    ("fatbin_fast_sqrt", "llvm.amdgcn.sqrt.f32"),
    ("fatbin_fast_rsqrt", "llvm.amdgcn.rsq.f32"),
    ("fatbin_fast_recip", "llvm.amdgcn.rcp.f32"),
];

const OF_DOUBLES: &[(&str, &str)] = &[
    ("fatbin_estimate_recip", "llvm.amdgcn.rcp.f64"),
    ("fatbin_estimate_rsqrt", "llvm.amdgcn.rsq.f64"),
];

pub fn definitions() -> String {
    forwarding("float", OF_FLOATS) + &forwarding("double", OF_DOUBLES) + include_str!("maths.ll")
}
