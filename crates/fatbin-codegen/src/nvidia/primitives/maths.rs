//! The instructions behind `math`. Their errors are in
//! <https://docs.nvidia.com/cuda/parallel-thread-execution/#floating-point-instructions>.

use crate::primitives::forwarding;

const OF_FLOATS: &[(&str, &str)] = &[
    ("fatbin_exp2", "llvm.nvvm.ex2.approx.f"),
    ("fatbin_rsqrt", "llvm.nvvm.rsqrt.approx.f"),
    ("fatbin_fast_exp2", "llvm.nvvm.ex2.approx.ftz.f"),
    ("fatbin_fast_log2", "llvm.nvvm.lg2.approx.ftz.f"),
    ("fatbin_fast_sin", "llvm.nvvm.sin.approx.ftz.f"),
    ("fatbin_fast_cos", "llvm.nvvm.cos.approx.ftz.f"),
    ("fatbin_fast_sqrt", "llvm.nvvm.sqrt.approx.ftz.f"),
    ("fatbin_fast_rsqrt", "llvm.nvvm.rsqrt.approx.ftz.f"),
    ("fatbin_fast_recip", "llvm.nvvm.rcp.approx.ftz.f"),
];

const OF_DOUBLES: &[(&str, &str)] = &[
    ("fatbin_estimate_recip", "llvm.nvvm.rcp.approx.ftz.d"),
    ("fatbin_estimate_rsqrt", "llvm.nvvm.rsqrt.approx.ftz.d"),
];

/// LLVM has no intrinsic for this one.
const TANH: &str = r#"
define float @fatbin_tanh_instruction(float %x) alwaysinline {
  %result = call float asm "tanh.approx.f32 $0, $1;", "=f,f"(float %x) memory(none) nounwind willreturn
  ret float %result
}"#;

pub fn definitions() -> String {
    forwarding("float", OF_FLOATS) + &forwarding("double", OF_DOUBLES) + TANH
}
