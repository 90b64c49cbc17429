; The primitives of `maths.rs` that are no call, and the functions that the others call.

define float @fatbin_fast_recip(float %x) alwaysinline {
  %result = fdiv float 1.0, %x
  ret float %result
}

define double @fatbin_estimate_recip(double %x) alwaysinline {
  %result = fdiv double 1.0, %x
  ret double %result
}

attributes #0 = { memory(none) nounwind willreturn speculatable }

declare float @fatbin_target_opencl_exp2_f32(float) #0
declare float @fatbin_target_opencl_log2_f32(float) #0
declare float @fatbin_target_opencl_sin_f32(float) #0
declare float @fatbin_target_opencl_cos_f32(float) #0
declare float @fatbin_target_opencl_rsqrt_f32(float) #0
declare double @fatbin_target_opencl_rsqrt_f64(double) #0
