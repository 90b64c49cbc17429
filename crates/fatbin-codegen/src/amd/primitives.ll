; What `fatbin-device` declares, for AMD. The intrinsics and the scopes are those of
; https://llvm.org/docs/AMDGPUUsage.html

define i32 @fatbin_thread_id(i32 %axis) alwaysinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %id = call i32 @fatbin_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %id
}

define i32 @fatbin_block_id(i32 %axis) alwaysinline {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %id = call i32 @fatbin_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %id
}

; It becomes a constant only once the target is known.
define i32 @fatbin_wave_size() alwaysinline {
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  ret i32 %size
}

define i64 @fatbin_active_lanes() alwaysinline {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  ret i64 %lanes
}

define zeroext i1 @fatbin_is_first_of(i64 %lanes) alwaysinline {
  %low = trunc i64 %lanes to i32
  %shifted = lshr i64 %lanes, 32
  %high = trunc i64 %shifted to i32
  %earlier.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 %low, i32 0)
  %earlier = call i32 @llvm.amdgcn.mbcnt.hi(i32 %high, i32 %earlier.low)
  %is.first = icmp eq i32 %earlier, 0
  ret i1 %is.first
}

; The lanes of a wave never drift apart, so those that vote are the active ones.
define i64 @fatbin_vote(i64 %lanes, i1 zeroext %condition) alwaysinline {
  %voters = call i64 @llvm.amdgcn.ballot.i64(i1 %condition)
  ret i64 %voters
}

; The instruction itself orders no memory.
define void @fatbin_barrier() alwaysinline {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

declare i32 @fatbin_along(i32, i32, i32, i32)
