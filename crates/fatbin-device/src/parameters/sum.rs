use super::{Parameter, host_passes};
use crate::atomic::AtomicU64;
use crate::backend::{ballot, is_first_of};
use crate::shape::Shape;
use crate::{Plain, Thread};

const SLOTS: usize = 64;
/// Each slot has a 128-byte cache line to itself.
const SLOT_STRIDE: usize = 16;

/// The memory behind a [`Sum`]. Waves add to different slots, so that they do not queue at one address.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SumSlots(pub [u64; SLOTS * SLOT_STRIDE]);

// SAFETY: an array of numbers.
unsafe impl Plain for SumSlots {}

/// A 64-bit sum across threads, at the cost of one atomic per wave, or per block on the CPU.
///
/// Any subset of threads may add, from any branch. The host reads the result from its `Total`.
///
/// ```
/// # use fatbin_device::{Sum, Thread, kernel};
/// #[kernel]
/// pub fn count_ones(thread: Thread, words: &[u64], ones: Sum) {
///     ones.add(words[thread.index()].count_ones());
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Sum<'thread> {
    slot: &'thread AtomicU64,
    thread: Thread<'thread>,
}

impl Sum<'_> {
    /// Adds 1 if `condition` holds.
    #[inline(always)]
    pub fn count(self, condition: bool) {
        let voters = ballot(condition);
        if condition && is_first_of(voters) {
            self.thread.block.add(self.slot, voters.count_ones().into());
        }
    }

    /// Adds `value`.
    #[inline(always)]
    pub fn add(self, value: u32) {
        if let Some(sum) = crate::backend::wave_sum(value)
            && sum != 0
        {
            self.thread.block.add(self.slot, sum);
        }
    }
}

// SAFETY: the host's borrow is exclusive, and every access is atomic.
unsafe impl Parameter for Sum<'_> {
    const SHAPE: Shape = Shape::buffer::<SumSlots>();
    type InKernel<'thread> = Sum<'thread>;

    #[inline(always)]
    unsafe fn unpack<'thread>(
        words: *const u64,
        _: usize,
        thread: Thread<'thread>,
    ) -> Self::InKernel<'thread> {
        let slot = thread.spread() % SLOTS * SLOT_STRIDE;
        // SAFETY: the storage of a `Sum` is one `SumSlots`.
        let slot = unsafe { &*words.cast::<*const AtomicU64>().read().add(slot) };
        Sum { slot, thread }
    }

    host_passes!(
        &'call mut dyn crate::call::StorageMut<Sum<'static>>,
        |total, packed| packed.push_buffer(total, crate::call::Access::Write)
    );
}
