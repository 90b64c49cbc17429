; What `fatbin-device` declares, for NVIDIA. The intrinsics are those of
; https://llvm.org/docs/NVPTXUsage.html

define i32 @fatbin_thread_id(i32 %axis) alwaysinline {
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

define i32 @fatbin_wave_size() alwaysinline {
  ret i32 32
}

define i64 @fatbin_active_lanes() alwaysinline {
  %mask = call i32 @llvm.nvvm.activemask()
  %lanes = zext i32 %mask to i64
  ret i64 %lanes
}

define zeroext i1 @fatbin_is_first_of(i64 %lanes) alwaysinline {
  %mask = trunc i64 %lanes to i32
  %before = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %earlier = and i32 %mask, %before
  %is.first = icmp eq i32 %earlier, 0
  ret i1 %is.first
}

define i64 @fatbin_vote(i64 %lanes, i1 zeroext %condition) alwaysinline {
  %mask = trunc i64 %lanes to i32
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %condition)
  %voters = zext i32 %votes to i64
  ret i64 %voters
}

define i32 @fatbin_exchange(i32 %value, i32 %distance) alwaysinline {
  %other = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %value, i32 %distance, i32 31)
  ret i32 %other
}

; Not the aligned form, which is undefined unless all lanes of a wave arrive together. The
; instruction orders the block's memory itself.
define void @fatbin_barrier() alwaysinline {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

declare i32 @fatbin_along(i32, i32, i32, i32)
