; The primitives of `maths.rs` that take more than one instruction.

; The instruction takes a subnormal number for 0, so such a one is scaled by 2^24.
define float @fatbin_rsqrt(float %x) alwaysinline {
  %is.small = fcmp olt float %x, 0x3810000000000000
  %before = select i1 %is.small, float 16777216.0, float 1.0
  %after = select i1 %is.small, float 4096.0, float 1.0
  %scaled = fmul float %x, %before
  %root = call float @llvm.amdgcn.rsq.f32(float %scaled)
  %result = fmul float %root, %after
  ret float %result
}

define float @fatbin_fast_sin(float %x) alwaysinline {
  %turn = call float @fatbin_part_of_turn(float %x)
  %result = call float @llvm.amdgcn.sin.f32(float %turn)
  ret float %result
}

define float @fatbin_fast_cos(float %x) alwaysinline {
  %turn = call float @fatbin_part_of_turn(float %x)
  %result = call float @llvm.amdgcn.cos.f32(float %turn)
  ret float %result
}

; Those two instructions take turns, not radians, and on some processors at most 256 of them.
define float @fatbin_part_of_turn(float %radians) alwaysinline {
  %turns = fmul float %radians, 0x3FC45F3060000000
  %part = call float @llvm.amdgcn.fract.f32(float %turns)
  ret float %part
}
