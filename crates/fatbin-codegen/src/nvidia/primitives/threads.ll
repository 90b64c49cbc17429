; A thread's ids and its block's barrier, for NVIDIA. The intrinsics are those of
; https://llvm.org/docs/NVPTXUsage.html

define i32 @fatbin_thread_id(i32 %axis, i32 %width, i32 %height, i32 %depth) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %id = call i32 @fatbin_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %id
}

define i32 @fatbin_block_id(i32 %axis) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %id = call i32 @fatbin_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %id
}

; `barriers.rs` turns this into the aligned form where that is safe. The
; instruction orders the block's memory itself.
define void @fatbin_barrier() alwaysinline {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

declare i32 @fatbin_along(i32, i32, i32, i32)
