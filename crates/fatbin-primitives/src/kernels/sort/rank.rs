//! Ranks the keys of a wave's part among those with the same digit.

use core::ops::Range;

use fatbin_device::{Aligned, Slot, Wave};

use super::pass::DIGITS;

/// One wave's count for each digit. A tile has fewer than 2^16 keys.
pub type Counts = [Slot<u16>; DIGITS];

#[inline(always)]
pub fn clear(wave: Wave<'_>, counts: &Counts) {
    const CHUNKS: usize = 32;
    let (chunks, _) = Aligned::<[_; DIGITS / CHUNKS]>::chunks(counts);
    for row in 0..CHUNKS.div_ceil(wave.size()) {
        if let Some(chunk) = chunks.get(row * wave.size() + wave.lane()) {
            chunk.set_all([0; _]);
        }
    }
    wave.barrier();
}

/// Counts a row of keys, and gives each the number with its digit in earlier rows and lanes.
#[inline(always)]
pub fn rank(wave: Wave<'_>, counts: &Counts, digit: usize) -> u32 {
    let alike = lanes_with(wave, digit);
    let count = &counts[digit % DIGITS];
    let rank = u32::from(count.get()) + wave.count_before(alike);
    wave.barrier();
    let later_lanes = u64::MAX << 1 << wave.lane();
    if alike & later_lanes == 0 {
        count.set(rank as u16 + 1);
    }
    wave.barrier();
    rank
}

/// A bit for each lane whose digit is this one's.
#[inline(always)]
fn lanes_with(wave: Wave<'_>, digit: usize) -> u64 {
    if wave.size() < 16 {
        return lanes_with_bits(wave, digit, 0..3)
            & lanes_with_bits(wave, digit, 3..6)
            & lanes_with_bits(wave, digit, 6..8);
    }
    lanes_with_bits(wave, digit, 0..4) & lanes_with_bits(wave, digit, 4..8)
}

/// The same for some of its bits. The wave must have a lane for each of their values.
///
/// Each lane finds those whose bits are its own number, and then fetches the answer for its digit.
/// That way the choice between a ballot and its complement is the same for every key.
#[inline(always)]
fn lanes_with_bits(wave: Wave<'_>, digit: usize, bits: Range<u32>) -> u64 {
    let (first_bit, count) = (bits.start, bits.end - bits.start);
    let mut unlike_lane = 0;
    for bit in 0..count {
        let set = wave.ballot(digit & 1 << (first_bit + bit) != 0);
        let if_own_is_set = (wave.lane() as u64 >> bit & 1).wrapping_neg();
        unlike_lane |= set ^ if_own_is_set;
    }
    let source = digit >> first_bit & ((1 << count) - 1);
    match wave.size() {
        ..32 => u64::from(wave.shuffle(!unlike_lane as u32, source)) & ((1 << wave.size()) - 1),
        32 => wave.shuffle(!unlike_lane as u32, source).into(),
        _ => wave.shuffle(!unlike_lane, source),
    }
}
