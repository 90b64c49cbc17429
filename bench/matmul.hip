// The AMD peer of examples/matmul. It is not in peers.hip, whose build is timed against that of `cells`.

#define KERNEL extern "C" __attribute__((global)) void
#define SHARED __attribute__((shared))
#define THREAD_X __builtin_amdgcn_workitem_id_x()
#define THREAD_Y __builtin_amdgcn_workitem_id_y()
#define POSITION_X (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + THREAD_X)
#define POSITION_Y (__builtin_amdgcn_workgroup_id_y() * __builtin_amdgcn_workgroup_size_y() + THREAD_Y)
#define BARRIER sync_threads
#define FMA __builtin_fmaf

// What HIP's `__syncthreads` does.
static __attribute__((device, always_inline, convergent)) void sync_threads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#include "matmul.h"
