use core::arch::{asm, global_asm, nvptx};

// Intrinsics, not assembly: LLVM must know not to move these across branches.
unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.activemask"]
    safe fn active_lanes() -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn vote(lanes: u32, condition: bool) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    fn exchange(lanes: u32, value: u32, distance: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.lanemask.lt"]
    safe fn earlier_lanes() -> u32;
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    safe fn wait_at(barrier: u32);
}

global_asm!(".extern .shared .align 16 .b8 fatbin_shared[];");

#[inline(always)]
pub(super) fn thread_id() -> [u32; 3] {
    // SAFETY: reads of registers that every thread has.
    unsafe {
        [
            nvptx::_thread_idx_x(),
            nvptx::_thread_idx_y(),
            nvptx::_thread_idx_z(),
        ]
    }
}

#[inline(always)]
pub(super) fn block_id() -> [u32; 3] {
    // SAFETY: reads of registers that every thread has.
    unsafe {
        [
            nvptx::_block_idx_x(),
            nvptx::_block_idx_y(),
            nvptx::_block_idx_z(),
        ]
    }
}

#[inline(always)]
pub(crate) fn wave_size() -> u32 {
    32
}

#[inline(always)]
pub(crate) fn ballot(condition: bool) -> u64 {
    // SAFETY: exactly the lanes that are here take part.
    unsafe { vote(active_lanes(), condition) }.into()
}

/// Whether no lane of `lanes` comes before this one.
#[inline(always)]
pub(crate) fn is_first_of(lanes: u64) -> bool {
    lanes as u32 & earlier_lanes() == 0
}

/// The sum over the active lanes, given to the first of them.
#[inline(always)]
pub(crate) fn wave_sum(mut value: u32) -> Option<u64> {
    // Read once: lanes may drift apart, and each vote brings these same ones together again.
    let lanes = active_lanes();
    // SAFETY: every lane in `lanes` makes the same calls, since the branches depend on votes alone.
    let sum = unsafe {
        if vote(lanes, value <= u32::MAX / 32) == u32::MAX {
            for distance in [16, 8, 4, 2, 1] {
                value += exchange(u32::MAX, value, distance, 31);
            }
            value.into()
        } else {
            super::this::sum_by_votes(value, |condition| vote(lanes, condition).into())
        }
    };
    is_first_of(lanes.into()).then_some(sum)
}

#[inline(always)]
pub(super) fn barrier() {
    wait_at(0);
}

#[inline(always)]
pub(super) fn shared_memory() -> *mut u8 {
    let start: usize;
    // SAFETY: takes an address and touches nothing.
    unsafe {
        asm!("cvta.shared.u64 {}, fatbin_shared;", out(reg64) start, options(pure, nomem, nostack))
    };
    core::ptr::with_exposed_provenance_mut(start)
}

#[inline(always)]
pub(crate) fn shared_bytes() -> u32 {
    let bytes;
    // SAFETY: a read of a register that every thread has.
    unsafe {
        asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(pure, nomem, nostack))
    };
    bytes
}

#[inline(always)]
pub(crate) fn exit_thread() -> ! {
    // SAFETY: ends this thread alone; barriers stop waiting for it.
    unsafe { asm!("exit;", options(noreturn, nostack)) }
}
