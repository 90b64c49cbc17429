; Shared memory and scattered writes, which are the same for every vendor.

; The shared memory that a launch adds to the kernel's own variables.
@fatbin_added_shared_bytes = external addrspace(3) global [0 x i8], align 16

define ptr @fatbin_added_shared_memory() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @fatbin_added_shared_bytes to ptr)
}

; Copies of memory that other threads may be writing. To LLVM a race is not undefined behaviour: the
; load gives `undef`, which `freeze` turns into some fixed number. Unlike atomics, such accesses merge.
; See https://llvm.org/docs/LangRef.html#memory-model-for-concurrent-operations

define void @fatbin_racy_copy_1(ptr %to, ptr %from) alwaysinline {
  %value = load i8, ptr %from, align 1
  %fixed = freeze i8 %value
  store i8 %fixed, ptr %to, align 1
  ret void
}

define void @fatbin_racy_copy_2(ptr %to, ptr %from) alwaysinline {
  %value = load i16, ptr %from, align 2
  %fixed = freeze i16 %value
  store i16 %fixed, ptr %to, align 2
  ret void
}

define void @fatbin_racy_copy_4(ptr %to, ptr %from) alwaysinline {
  %value = load i32, ptr %from, align 4
  %fixed = freeze i32 %value
  store i32 %fixed, ptr %to, align 4
  ret void
}

define void @fatbin_racy_copy_8(ptr %to, ptr %from) alwaysinline {
  %value = load i64, ptr %from, align 8
  %fixed = freeze i64 %value
  store i64 %fixed, ptr %to, align 8
  ret void
}

define void @fatbin_racy_copy_16(ptr %to, ptr %from) alwaysinline {
  %value = load <4 x i32>, ptr %from, align 16
  %fixed = freeze <4 x i32> %value
  store <4 x i32> %fixed, ptr %to, align 16
  ret void
}
