; A thread's ids and its block's barrier, for AMD. The intrinsics and the scopes are those of
; https://llvm.org/docs/AMDGPUUsage.html

define i32 @fatbin_thread_id(i32 %axis, i32 %width, i32 %height, i32 %depth) alwaysinline {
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

; The instruction itself orders no memory.
define void @fatbin_barrier() alwaysinline {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

declare i32 @fatbin_along(i32, i32, i32, i32)
