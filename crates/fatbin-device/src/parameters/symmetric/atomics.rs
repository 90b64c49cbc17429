//! Atomics on any rank.

use super::Symmetric;
use super::waiting::pause;
use crate::atomic::{Atomic, Scope};

impl<'thread, A: Atomic> Symmetric<'thread, A> {
    /// One atomic of `rank`. Its operations have the scope of the system.
    ///
    /// # Panics
    /// Unless the node [has atomic updates](Self::has_atomic_updates), since some would be lost.
    #[inline(always)]
    #[track_caller]
    pub fn atomic(&self, rank: usize, index: usize) -> &'thread A {
        assert!(
            self.has_atomic_updates,
            "the link between this node's ranks has no atomic updates: use `put` and a barrier"
        );
        self.elements_of(rank)[index].in_scope(Scope::System)
    }

    /// Whether all ranks in reach can update each other's atomics. Across PCIe, many GPUs cannot.
    #[inline(always)]
    pub fn has_atomic_updates(&self) -> bool {
        self.has_atomic_updates
    }

    /// Waits until another rank makes `is_ready` hold for this rank's atomic, and then sees what that wrote before `quiet`.
    ///
    /// ```
    /// # use fatbin_device::atomic::{AtomicU32, Relaxed};
    /// # use fatbin_device::Symmetric;
    /// fn wait_for_two(signals: &Symmetric<AtomicU32>) {
    ///     signals.wait_until(0, |count| count.load(Relaxed) >= 2);
    /// }
    /// ```
    ///
    /// # Panics
    /// As [`Self::atomic`], if a rank in reach has failed, or if all the others have gone on to a collective call. A loop
    /// of your own would then wait for ever.
    #[inline(always)]
    #[track_caller]
    pub fn wait_until(&self, index: usize, is_ready: impl Fn(&A) -> bool) {
        let signal = self.atomic(self.rank(), index);
        loop {
            // This is read first, since a rank may give the signal and then go on.
            let may_come = self.is_another_at_work();
            if is_ready(signal) {
                break;
            }
            assert!(may_come, "no rank is left to give this signal");
            pause();
        }
        self.quiet();
    }
}
