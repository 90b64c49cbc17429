use core::arch::amdgpu;
pub(crate) use core::arch::amdgpu::{ballot, endpgm as exit_thread, wavefrontsize as wave_size};
use core::sync::atomic::{Ordering, fence};

unsafe extern "unadjusted" {
    #[link_name = "llvm.amdgcn.is.shared"]
    safe fn is_shared(address: *const u8) -> bool;
}

#[inline(always)]
pub(super) fn thread_id() -> [u32; 3] {
    [
        amdgpu::workitem_id_x(),
        amdgpu::workitem_id_y(),
        amdgpu::workitem_id_z(),
    ]
}

#[inline(always)]
pub(super) fn block_id() -> [u32; 3] {
    [
        amdgpu::workgroup_id_x(),
        amdgpu::workgroup_id_y(),
        amdgpu::workgroup_id_z(),
    ]
}

/// Whether no lane of `lanes` comes before this one.
#[inline(always)]
pub(crate) fn is_first_of(lanes: u64) -> bool {
    amdgpu::mbcnt_hi((lanes >> 32) as u32, amdgpu::mbcnt_lo(lanes as u32, 0)) == 0
}

/// The sum over the active lanes, given to the first of them.
#[inline(always)]
pub(crate) fn wave_sum(value: u32) -> Option<u64> {
    let is_first = is_first_of(ballot(true));
    // The first lane adds its own value last. A sum of votes alone would reach the atomic through
    // `v_pk_mov_b32` on gfx90a, which AMD's emulator gets wrong.
    let others = super::this::sum_by_votes(if is_first { 0 } else { value }, ballot);
    is_first.then_some(others + u64::from(value))
}

#[inline(always)]
pub(super) fn barrier() {
    // Rust has no fence narrower than the whole system.
    fence(Ordering::Release);
    amdgpu::s_barrier();
    fence(Ordering::Acquire);
}

/// The start of the block's shared memory, all of which the launch reserves.
///
/// Rust cannot name LLVM's shared address space, but the hardware also maps that memory into the flat
/// one, at a multiple of 2^48 that the driver picks. This asks the hardware which: on Linux, the first.
#[inline(always)]
pub(super) fn shared_memory() -> *mut u8 {
    let mut window = 1_usize;
    loop {
        let start = core::ptr::with_exposed_provenance_mut::<u8>(window << 48);
        if is_shared(start) {
            return start;
        }
        window += 1;
        assert!(
            window < 1 << 16,
            "this GPU has no flat address for shared memory"
        );
    }
}

#[inline(always)]
pub(crate) fn shared_bytes() -> u32 {
    const GROUP_SEGMENT_SIZE: usize = 28;
    // SAFETY: the offset is that of a `u32` in the HSA dispatch packet, which outlives the kernel.
    unsafe {
        core::intrinsics::gpu::amdgpu_dispatch_ptr()
            .byte_add(GROUP_SEGMENT_SIZE)
            .cast::<u32>()
            .read()
    }
}
