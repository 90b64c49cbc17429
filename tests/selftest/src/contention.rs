//! Atomics that many threads use at once, and the orderings that pass data between threads.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicI8, AtomicI16, AtomicU8, AtomicU16, fence};

use fatbin_device::atomic::{AtomicF32, AtomicF64, AtomicI32, AtomicI64, AtomicU32, AtomicU64};
use fatbin_device::{Output, Shared, Sum, Thread, kernel};

pub const COUNTER_WORDS: usize = size_of::<Counters>() / 8;

/// Results that do not depend on the order in which threads arrive. It has no padding.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Counters {
    sums_u8: [AtomicU8; 3],
    least_i8: AtomicI8,
    difference_u16: AtomicU16,
    most_i16: AtomicI16,
    sum_u32: AtomicU32,
    parity_u32: AtomicU32,
    least_i32: AtomicI32,
    sum_by_exchange: AtomicU32,
    sum_u64: AtomicU64,
    least_i64: AtomicI64,
    sum_f64: AtomicF64,
    least_f64: AtomicF64,
    most_f64: AtomicF64,
    sums_f32: [AtomicF32; 2],
    least_f32: AtomicF32,
    most_f32: AtomicF32,
}

impl Counters {
    /// # Safety
    /// No thread uses `words` as words while one uses them as counters.
    #[inline(always)]
    pub unsafe fn in_words(words: &[AtomicU64; COUNTER_WORDS]) -> &Self {
        // SAFETY: both are atomics throughout, of one size and alignment, and any bits are valid.
        unsafe { &*words.as_ptr().cast() }
    }

    #[inline(always)]
    pub fn count(&self, value: u32) {
        let signed = value as i32;
        self.sums_u8[value as usize % 3].fetch_add(value as u8, Relaxed);
        self.least_i8.fetch_min(signed as i8 / 2, Relaxed);
        self.difference_u16.fetch_sub(value as u16, Relaxed);
        self.most_i16.fetch_max(signed as i16, Relaxed);
        self.sum_u32.fetch_add(value, Relaxed);
        self.parity_u32.fetch_xor(value, Relaxed);
        self.least_i32.fetch_min(signed, Relaxed);
        self.sum_u64.fetch_add(value.into(), Relaxed);
        self.least_i64.fetch_min(i64::from(signed) << 8, Relaxed);
        if value.is_multiple_of(8) {
            let add = |sum: u32| sum.wrapping_add(value);
            self.sum_by_exchange.update(Relaxed, Relaxed, add);
        }

        // These sums are exact, so their order does not matter.
        self.sum_f64.fetch_add(signed.into(), Relaxed);
        self.sums_f32[value as usize % 2].fetch_add((signed >> 24) as f32, Relaxed);
        self.least_f64.fetch_min(signed.into(), Relaxed);
        self.most_f64.fetch_max(signed.into(), Relaxed);
        self.least_f32.fetch_min(signed as f32, Relaxed);
        self.most_f32.fetch_max(signed as f32, Relaxed);
    }
}

/// Counts each value in `of_all` and in its block's own counters, which end up in `of_blocks`.
#[kernel]
pub fn count_together(
    thread: Thread,
    of_block: Shared<[AtomicU64; COUNTER_WORDS]>,
    values: &[u32],
    of_all: &[AtomicU64],
    of_blocks: &[AtomicU64],
) {
    let value = values[thread.index()];
    let of_all = of_all.first_chunk().expect("room for the counters");
    // SAFETY: nothing in this kernel uses the buffer as words.
    unsafe { Counters::in_words(of_all) }.count(value);
    // SAFETY: the words are read only after the barrier.
    unsafe { Counters::in_words(&of_block) }.count(value);
    of_block.barrier();

    let lane = thread.index_in_block();
    if let Some(word) = of_block.get(lane) {
        let start = thread.block_position()[0] * COUNTER_WORDS;
        of_blocks[start + lane].store(word.load(Relaxed), Relaxed);
    }
}

/// Each thread takes `widths` tickets, and notes the first. A compiler may merge a wave's additions into one.
#[kernel]
pub fn take_tickets(thread: Thread, widths: &[u32], next: &AtomicU32, mut first: Output<u32>) {
    first.set(next.fetch_add(widths[thread.index()], Relaxed));
}

/// How many other threads' mailboxes a thread looks into.
const PARTNERS: usize = 8;

#[inline(always)]
fn message_of(sender: usize) -> u32 {
    !(sender as u32)
}

/// Sets a flag, with each way to release in turn.
#[inline(always)]
fn publish(flag: &AtomicU32, way: usize) {
    match way % 4 {
        0 => flag.store(1, Release),
        1 => _ = flag.swap(1, Release),
        2 => _ = flag.fetch_add(1, SeqCst),
        _ => {
            fence(Release);
            flag.store(1, Relaxed);
        }
    }
}

/// Reads a flag, with each way to acquire in turn.
#[inline(always)]
fn is_published(flag: &AtomicU32, way: usize) -> bool {
    match way % 4 {
        0 => flag.load(Acquire) == 1,
        1 => flag.fetch_max(0, Acquire) == 1,
        2 => flag.compare_exchange(1, 1, SeqCst, SeqCst).is_ok(),
        _ => {
            let value = flag.load(Relaxed);
            fence(Acquire);
            value == 1
        }
    }
}

/// Each thread writes a message with a plain store and publishes it. Then it reads those of its partners
/// that are published by now, so nobody waits. The last thread to finish reads them all.
///
/// # Safety
/// There is a mailbox and a flag per thread, and the flags and `finished` are zero.
#[kernel]
pub unsafe fn pass_messages(
    thread: Thread,
    mailboxes: *mut [[u32; 2]],
    flags: &[AtomicU32],
    finished: &AtomicU32,
    read: Sum,
    stale: Sum,
) {
    let sender = thread.index();
    let threads = flags.len();
    let partner = |turn: usize| (sender + (turn + 1) * 227) % threads;
    let message_in = |mailbox: usize| mailboxes.cast::<u32>().wrapping_add(2 * mailbox);

    // This brings the empty mailboxes into the nearest cache, from which an acquire must drop them.
    for turn in 0..PARTNERS {
        // SAFETY: nobody writes a mailbox's second word.
        unsafe { message_in(partner(turn)).add(1).read_volatile() };
    }
    // SAFETY: it is this thread's mailbox, which others read only once it is published.
    unsafe { message_in(sender).write(message_of(sender)) };
    publish(&flags[sender], thread.block_position()[0]);

    // SAFETY: it is called only after an acquire has seen what the mailbox's thread released.
    let is_stale = |mailbox: usize| unsafe { message_in(mailbox).read() } != message_of(mailbox);
    for turn in 0..PARTNERS {
        let partner = partner(turn);
        if is_published(&flags[partner], turn) {
            read.count(true);
            stale.count(is_stale(partner));
        }
    }
    if finished.fetch_add(1, AcqRel) as usize == threads - 1 {
        let stale_mailboxes = (0..threads).filter(|&mailbox| is_stale(mailbox));
        stale.add(stale_mailboxes.count() as u32);
        read.add(threads as u32);
    }
}
