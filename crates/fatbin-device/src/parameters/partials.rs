//! Reductions and scans across a block.

use super::{Shared, Wave};
use crate::shareable::sealed;
use crate::{Plain, Slot};

/// A block of 1024 threads has this many waves of 32.
const MAX_WAVES: usize = 32;

/// Room for the partial results of a block's waves. As `Shared<Partials<T>>` it can
/// [reduce](Shared::reduce) and [scan](Shared::inclusive_scan) a value of each thread.
///
/// Each of those calls holds a barrier, so all threads of the block must reach it. One call may
/// follow another at once. As at any barrier, the CPU panics if a thread stays away.
///
/// ```
/// # use fatbin_device::{Output, Partials, Shared, kernel};
/// /// Divides each value by the sum of its block.
/// #[kernel]
/// pub fn normalise(mut sums: Shared<Partials<f32>>, mut values: Output<f32>) {
///     let value = values.get_mut().map_or(0.0, |value| *value);
///     let sum = sums.reduce(value, |left, right| left + right);
///     values.set(value / sum);
/// }
/// ```
#[derive(Debug)]
#[repr(transparent)]
pub struct Partials<T: Plain> {
    /// Calls take turns between the halves. A thread that writes one again has passed the barrier of
    /// the call between, so all the others have done reading it.
    halves: [[Slot<T>; MAX_WAVES]; 2],
}

// SAFETY: it is made of slots.
unsafe impl<T: Plain> sealed::Sealed for Partials<T> {
    #[inline(always)]
    fn is_zeroed() -> bool {
        false
    }
}

/// What [`Shared::inclusive_scan`] and [`Shared::exclusive_scan`] give a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scanned<T> {
    /// This thread's result.
    pub prefix: T,
    /// The values of all the block's threads combined, without any `start`.
    pub total: T,
}

/// What the waves of a block tell each other.
struct AcrossWaves<T> {
    /// The waves before this one combined. It means nothing in the first wave.
    earlier: T,
    total: T,
}

impl<T: Plain> Shared<'_, Partials<T>> {
    /// Combines the values of all the block's threads, as [`Wave::reduce`] does those of a wave.
    #[inline(always)]
    #[track_caller]
    pub fn reduce(&mut self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let of_wave = Wave::of(self.thread).reduce(value, &combine);
        self.across_waves(of_wave, &combine).total
    }

    /// Combines the values of the block's threads up to and including this one, as
    /// [`Wave::inclusive_scan`] does.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan(&mut self, value: T, combine: impl Fn(T, T) -> T) -> Scanned<T> {
        let wave = Wave::of(self.thread);
        let mut prefix = wave.inclusive_scan(value, &combine);
        let AcrossWaves { earlier, total } = self.across_waves(prefix, &combine);
        if wave.index_in_block() > 0 {
            prefix = combine(earlier, prefix);
        }
        Scanned { prefix, total }
    }

    /// Combines `start` and the values of the block's threads before this one, as
    /// [`Wave::exclusive_scan`] does.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan(
        &mut self,
        value: T,
        start: T,
        combine: impl Fn(T, T) -> T,
    ) -> Scanned<T> {
        let wave = Wave::of(self.thread);
        let running_total = wave.inclusive_scan(value, &combine);
        let earlier_lanes = wave.shuffle_up(running_total, 1);
        let AcrossWaves { earlier, total } = self.across_waves(running_total, &combine);
        let mut prefix = start;
        if wave.index_in_block() > 0 {
            prefix = combine(prefix, earlier);
        }
        if wave.lane() > 0 {
            prefix = combine(prefix, earlier_lanes);
        }
        Scanned { prefix, total }
    }

    /// `of_wave` is the wave's total in its last lane, at least.
    #[inline(always)]
    #[track_caller]
    fn across_waves(&mut self, of_wave: T, combine: impl Fn(T, T) -> T) -> AcrossWaves<T> {
        let slots = &self.memory.halves[self.half % 2];
        self.half ^= 1;
        let wave = Wave::of(self.thread);
        let this_wave = wave.index_in_block() as u32;

        if wave.size() == 1 {
            // These are too many for a slot each, but they run in order, so one running total does.
            let mut earlier = of_wave;
            let mut running_total = of_wave;
            if this_wave > 0 {
                earlier = slots[0].get();
                running_total = combine(earlier, of_wave);
            }
            slots[0].set(running_total);
            self.barrier();
            let total = slots[0].get();
            return AcrossWaves { earlier, total };
        }

        if wave.size() < 32 && wave.count_in_block() > MAX_WAVES {
            return self.across_many_waves(slots, of_wave, combine);
        }

        if wave.lane() == wave.lanes() - 1 {
            slots[this_wave as usize % MAX_WAVES].set(of_wave);
        }
        self.barrier();
        across_slots(slots, wave.count_in_block(), this_wave, combine)
    }

    /// For a large block of narrow waves. Neighbouring waves share a slot, and add to it in turn.
    #[inline(always)]
    #[track_caller]
    fn across_many_waves(
        &self,
        slots: &[Slot<T>; MAX_WAVES],
        of_wave: T,
        combine: impl Fn(T, T) -> T,
    ) -> AcrossWaves<T> {
        let wave = Wave::of(self.thread);
        let sharers = wave.count_in_block().div_ceil(MAX_WAVES);
        let (this_slot, own_turn) = (
            wave.index_in_block() / sharers,
            wave.index_in_block() % sharers,
        );
        let slot = &slots[this_slot % MAX_WAVES];
        let mut earlier_sharers = of_wave;
        for turn in 0..sharers {
            if turn == own_turn && wave.lane() == wave.lanes() - 1 {
                let mut running_total = of_wave;
                if turn > 0 {
                    earlier_sharers = slot.get();
                    running_total = combine(earlier_sharers, of_wave);
                }
                slot.set(running_total);
            }
            self.barrier();
        }
        let earlier_sharers = wave.shuffle(earlier_sharers, wave.lanes() - 1);

        let used = wave.count_in_block().div_ceil(sharers);
        let AcrossWaves { earlier, total } = across_slots(slots, used, this_slot as u32, &combine);
        let earlier = match (this_slot, own_turn) {
            (_, 0) => earlier,
            (0, _) => earlier_sharers,
            _ => combine(earlier, earlier_sharers),
        };
        AcrossWaves { earlier, total }
    }
}

/// Combines the first `used` of `slots`. `earlier` stands for those before `this_slot`.
#[inline(always)]
#[track_caller]
fn across_slots<T: Plain>(
    slots: &[Slot<T>; MAX_WAVES],
    used: usize,
    this_slot: u32,
    combine: impl Fn(T, T) -> T,
) -> AcrossWaves<T> {
    let mut total = slots[0].get();
    let mut earlier = total;
    for other_slot in 1..used.min(MAX_WAVES) as u32 {
        // With `==`, LLVM would make a tree of branches of these.
        if other_slot <= this_slot {
            earlier = total;
        }
        total = combine(total, slots[other_slot as usize].get());
    }
    AcrossWaves { earlier, total }
}
