// The AMD peers. They use no header, so clang builds them without ROCm and spends no time on parsing one.

#define DEVICE static __attribute__((device, always_inline))
#define KERNEL extern "C" __attribute__((global)) void
#define SMALL_BLOCKS __attribute__((amdgpu_flat_work_group_size(1, 256)))
#define BLOCK_X __builtin_amdgcn_workgroup_id_x()
#define BLOCK_Y __builtin_amdgcn_workgroup_id_y()
#define POSITION_X (BLOCK_X * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x())
#define POSITION_Y (BLOCK_Y * __builtin_amdgcn_workgroup_size_y() + __builtin_amdgcn_workitem_id_y())
#define IS_FIRST_LANE (__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)) == 0)
#define POPCOUNT __builtin_popcount
#define FUNNEL_SHIFT(low, high, shift) __builtin_amdgcn_alignbit(high, low, shift)

DEVICE unsigned wave_sum(unsigned value) { return __builtin_amdgcn_wave_reduce_add_u32(value, 0); }
DEVICE unsigned wave_count(bool condition) { return __builtin_popcountll(__builtin_amdgcn_ballot_w64(condition)); }
DEVICE void atomic_add(unsigned long long *to, unsigned value) { __atomic_fetch_add(to, value, __ATOMIC_RELAXED); }
DEVICE void atomic_xor(unsigned *to, unsigned value) { __atomic_fetch_xor(to, value, __ATOMIC_RELAXED); }

#include "kernels.h"
