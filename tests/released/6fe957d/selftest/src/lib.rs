//! Kernels that use every part of `fatbin-device`.

#![no_std]
#![allow(missing_docs, reason = "the checks show what each is for")]

use fatbin_device::atomic::{AtomicF32, AtomicI64, AtomicU32, AtomicU64, Relaxed};
use fatbin_device::math::{self, Float};
use fatbin_device::{Output, Plain, Shared, Sum, Thread, kernel};

#[kernel]
pub fn report_ids(thread: Thread, mut ids: Output<[[usize; 3]; 7]>) {
    let rest = [thread.index(), thread.index_in_block(), thread.wave_size()];
    let sizes = [thread.threads(), thread.block_size(), thread.blocks()];
    ids.set([
        thread.position(),
        thread.position_in_block(),
        thread.block_position(),
        sizes[0],
        sizes[1],
        sizes[2],
        rest,
    ]);
}

/// Owns three rows, and tries to write the last two of them and one more.
#[kernel(max_block_threads = 256)]
pub fn write_rows(thread: Thread, mut table: Output<u32, 3>, refused: Sum) {
    let mark = 10 * thread.index() as u32;
    refused.count(!table.set_rows(1, [mark + 1, mark + 2]));
    refused.count(!table.set_rows(3, [mark + 3]));
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Padded {
    pub small: u32,
    pub large: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Arguments {
    pub byte: u8,
    pub padded: Padded,
    pub three: [f64; 3],
    pub negative: i16,
    pub flag: u8,
    pub odd: [u8; 11],
}

#[kernel]
pub fn echo(
    byte: u8,
    padded: Padded,
    mut seen: Output<Arguments>,
    three: [f64; 3],
    negative: i16,
    flag: bool,
    odd: [u8; 11],
) {
    seen.set(Arguments {
        byte,
        padded,
        three,
        negative,
        flag: flag.into(),
        odd,
    });
}

#[kernel]
pub fn add_some(thread: Thread, values: &[u32], all: Sum, odd: Sum, thirds: Sum) {
    let value = values[thread.index()];
    all.add(value);
    if value % 2 == 1 {
        odd.add(value);
        thirds.count(value.is_multiple_of(3));
    }
}

#[kernel]
pub fn count_threads(thread: Thread, all: Sum, last: &AtomicU64) {
    all.count(true);
    if thread
        .position()
        .iter()
        .zip(thread.threads())
        .all(|(position, size)| position + 1 == size)
    {
        last.store(thread.index() as u64, Relaxed);
    }
}

#[kernel]
pub fn use_atomics(
    thread: Thread,
    values: &[u32],
    bins: &[AtomicU32],
    least: &AtomicI64,
    halves: &AtomicF32,
) {
    let value = values[thread.index()];
    bins[value as usize % bins.len()].fetch_add(1, Relaxed);
    least.fetch_min(-i64::from(value), Relaxed);
    halves.fetch_add(0.5, Relaxed);
}

/// # Safety
/// `targets` holds no index twice.
#[kernel]
pub unsafe fn scatter(thread: Thread, targets: &[u32], output: *mut [u32]) {
    let target = targets[thread.index()] as usize;
    assert!(target < output.len());
    // SAFETY: in bounds, and by the host's promise no other thread writes there.
    unsafe {
        output
            .cast::<u32>()
            .add(target)
            .write(thread.index() as u32)
    }
}

fn functions<F: Float>([x, y, positive]: [F; 3]) -> [F; 9] {
    use math::{ceil, cos, exp, floor, fma, ln, pow, sin, sqrt};
    [
        sqrt(positive),
        fma(x, y, positive),
        floor(x),
        ceil(x),
        sin(x),
        cos(x),
        exp(y),
        ln(positive),
        pow(positive, y),
    ]
}

#[kernel]
pub fn maths_f32(thread: Thread, inputs: &[[f32; 3]], mut results: Output<[f32; 9]>) {
    results.set(functions(inputs[thread.index()]));
}

#[kernel]
pub fn maths_f64(thread: Thread, inputs: &[[f64; 3]], mut results: Output<[f64; 9]>) {
    results.set(functions(inputs[thread.index()]));
}

/// What needs `memcmp`, `memmove`, `memset`, `strlen` and 128-bit division.
pub fn byte_work(text: &[u8], index: usize) -> [u64; 4] {
    let (left, right) = (&text[index..][..index % 9], &text[2 * index..][..index % 9]);
    let mut local = [0_u8; 32];
    local[..index % 32].fill(7);
    local[..left.len()].copy_from_slice(left);
    local.copy_within(..index % 20, 3);
    let len = core::ffi::CStr::from_bytes_until_nul(&local).map_or(99, |text| text.count_bytes());
    let quotient = u128::from_le_bytes(*local.first_chunk().unwrap()) / (index as u128 + 1);
    [
        u64::from(left == right),
        left.cmp(right) as u64,
        len as u64,
        (quotient >> 20) as u64,
    ]
}

#[kernel]
pub fn work_on_bytes(thread: Thread, text: &[u8], mut results: Output<[u64; 4]>) {
    results.set(byte_work(text, thread.index()));
}

/// Two sections for one thread around a barrier: a compiler that threads jumps would copy the barrier.
#[kernel]
pub fn reverse_blocks(
    thread: Thread,
    tile: Shared<[AtomicU32; 256]>,
    extra: Shared<AtomicU64>,
    values: &[u32],
    mut reversed: Output<u32>,
    sums: &[AtomicU64],
) {
    let (lane, size) = (thread.index_in_block(), thread.block_size()[0]);
    let value = values.get(thread.position()[0]).copied().unwrap_or(0);
    tile[lane].store(value, Relaxed);
    extra.fetch_add(value.into(), Relaxed);
    if lane == 0 {
        extra.fetch_add(1000, Relaxed);
    }
    tile.barrier();
    if lane == 0 {
        sums[thread.block_position()[0]].store(extra.load(Relaxed), Relaxed);
    }
    reversed.set(tile[size - 1 - lane].load(Relaxed));
}

pub const FETCH_LINE: u32 = line!() + 2;
fn fetch(values: &[u32], index: usize) -> u32 {
    values[index]
}

#[kernel]
pub fn copy(thread: Thread, values: &[u32], mut output: Output<u32>) {
    output.set(fetch(values, thread.index()));
}

/// Panics at the same line as `copy`, while other threads wait at a barrier.
#[kernel]
pub fn copy_together(
    thread: Thread,
    shared: Shared<AtomicU32>,
    values: &[u32],
    mut output: Output<u32>,
) {
    let value = fetch(values, thread.index());
    shared.barrier();
    output.set(value);
}

#[kernel]
pub fn increment(mut values: Output<u32>) {
    if let Some(value) = values.get_mut() {
        *value += 1;
    }
}
