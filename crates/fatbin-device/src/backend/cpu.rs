//! Runs a block's threads one after another, or as coroutines that take turns if they may meet at a barrier.

use core::cell::{Cell, RefCell};
use core::ops::Range;
use core::ptr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::vec::Vec;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

use crate::Thread;
use crate::call::Kernel;
use crate::entry::{Entry, Geometry, SHARED_ALIGN, run_thread};

/// More than a GPU gives a thread, with room for unoptimised code. Untouched pages cost nothing.
const STACK_BYTES: usize = 512 * 1024;

std::thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

#[derive(Debug)]
pub(crate) struct Block {
    shared_memory: *mut u8,
    /// Suspends the coroutine that is running. Null in a kernel without barriers.
    yielder: Cell<*const Yielder<(), ()>>,
    /// Additions to one slot that are not yet in memory.
    pending: Cell<(*const AtomicU64, u64)>,
}

impl Block {
    pub(crate) fn barrier(&self) {
        let yielder = self.yielder.get();
        // SAFETY: only `Shared` calls this, in a coroutine, which set the yielder when it was last resumed.
        unsafe { (*yielder).suspend(()) };
        self.yielder.set(yielder);
    }

    #[inline(always)]
    pub(crate) fn shared_memory<T>(&self, offset: usize) -> *mut T {
        self.shared_memory.wrapping_add(offset).cast()
    }

    #[inline(always)]
    pub(crate) fn add(&self, slot: &AtomicU64, value: u64) {
        if !ptr::eq(self.pending.get().0, slot) {
            self.flush();
        }
        self.pending.set((slot, self.pending.get().1 + value));
    }

    #[inline(always)]
    fn flush(&self) {
        let (slot, sum) = self.pending.replace((ptr::null(), 0));
        // SAFETY: a slot is in a buffer of the launch, which outlives the block.
        if let Some(slot) = unsafe { slot.as_ref() } {
            slot.fetch_add(sum, Relaxed);
        }
    }
}

#[inline(always)]
pub(crate) fn wave_size() -> u32 {
    1
}

#[inline(always)]
pub(crate) fn ballot(condition: bool) -> u64 {
    condition.into()
}

#[inline(always)]
pub(crate) fn is_first_of(_lanes: u64) -> bool {
    true
}

#[inline(always)]
pub(crate) fn wave_sum(value: u32) -> Option<u64> {
    Some(value.into())
}

/// Runs `blocks` of a part, numbered along x first, with the widest vector instructions that pay on this CPU.
///
/// # Safety
/// `words` are those of a `Call` to `kernel` with its buffers in host memory, and no block runs twice.
pub unsafe fn run_blocks<K: Entry>(kernel: &Kernel, words: *const u64, blocks: Range<usize>) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi2,fma,popcnt")]
        unsafe fn with_avx2<K: Entry>(kernel: &Kernel, words: *const u64, blocks: Range<usize>) {
            // SAFETY: the caller's promise.
            unsafe { run_each_block::<K>(kernel, words, blocks) }
        }

        if has!("avx2") && has!("bmi2") && has!("fma") && has!("popcnt") {
            // SAFETY: the caller's promise, and the CPU has these features.
            return unsafe { with_avx2::<K>(kernel, words, blocks) };
        }
    }
    // SAFETY: the caller's promise.
    unsafe { run_each_block::<K>(kernel, words, blocks) }
}

#[inline(always)]
unsafe fn run_each_block<K: Entry>(kernel: &Kernel, words: *const u64, blocks: Range<usize>) {
    // SAFETY: every call begins with a geometry.
    let geometry = unsafe { words.cast::<Geometry>().read() };
    let [width, height, depth] = geometry.block_size;
    let [across, down] =
        [0, 1].map(|axis| geometry.part_threads[axis].div_ceil(geometry.block_size[axis]) as usize);
    let mut shared_memory = std::vec![0_u128; kernel.shared_bytes / SHARED_ALIGN];
    let block = Block {
        shared_memory: shared_memory.as_mut_ptr().cast(),
        yielder: Cell::new(ptr::null()),
        pending: Cell::new((ptr::null(), 0)),
    };
    for index in blocks {
        let block_in_part =
            [index % across, index / across % down, index / across / down].map(|id| id as u32);
        let mut waiting = Vec::new();
        for z in 0..depth {
            for y in 0..height {
                for x in 0..width {
                    let thread = Thread::new(geometry, block_in_part, [x, y, z], &block);
                    if K::COOPERATES {
                        // SAFETY: the caller's promise; `waiting` is emptied or dropped before `block` is.
                        waiting.push(unsafe { spawn(run_thread::<K>, words, thread) });
                    } else {
                        // SAFETY: the caller's promise.
                        unsafe { run_thread::<K>(words, thread) }
                    }
                }
            }
        }
        take_turns(waiting);
        block.flush();
    }
}

/// # Safety
/// `run` may be called with these arguments, and the coroutine does not outlive the thread's block.
unsafe fn spawn(
    run: unsafe fn(*const u64, Thread<'_>),
    words: *const u64,
    thread: Thread<'_>,
) -> Coroutine<(), (), ()> {
    let spare = SPARE_STACKS.with_borrow_mut(Vec::pop);
    let stack = spare
        .unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("no memory for a thread's stack"));
    // SAFETY: the caller's promise.
    unsafe {
        Coroutine::with_stack_unchecked(stack, move |yielder, ()| {
            thread.block.yielder.set(yielder);
            run(words, thread);
        })
    }
}

/// Runs each thread to its next barrier, over and over, until all have ended.
#[inline]
fn take_turns(mut threads: Vec<Coroutine<(), (), ()>>) {
    while !threads.is_empty() {
        for ended in threads.extract_if(.., |thread| thread.resume(()).as_return().is_some()) {
            SPARE_STACKS.with_borrow_mut(|stacks| stacks.push(ended.into_stack()));
        }
    }
}
